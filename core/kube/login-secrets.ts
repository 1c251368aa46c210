import type { Connection } from "./kubeconfig";

const SECRET_NAME = /secret|token|password|key/i;

/** The credentials that stand in a kubeconfig's user. A login plugin or a proxy may quote them in its errors. */
export function secretsOfLogin({ user }: Connection): string[] {
  const named = [
    ...Object.entries(user["auth-provider"]?.config ?? {}),
    ...(user.exec?.env ?? []).map(({ name, value }) => [name, value] as const),
  ];
  const ofPlugins = named.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value);
  return [user.token, user.password, user["client-key-data"], ...ofPlugins].filter((text) => typeof text === "string");
}
