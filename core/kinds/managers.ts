/** The field managers of kubectl and of the usual graphical clients. Lens has no name of its own. */
const BY_HAND = /^(kubectl|oc$|k9s|dashboard|headlamp|node-fetch|Mozilla)/;

export const isByHand = (manager: string | undefined) => BY_HAND.test(manager ?? "");
