export const claimTemplate = (name, storage, storageClassName = undefined) => ({
  metadata: { name },
  spec: { accessModes: ["ReadWriteOnce"], storageClassName, resources: { requests: { storage } } },
});

/** Makes a volume for the claim of this name, and its StorageClass unless that exists. */
export async function provision(space, claimName, className, allowVolumeExpansion) {
  const storageClass = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name: className } };
  await space.apply({ ...storageClass, provisioner: "example.com/none", allowVolumeExpansion }, "someone");
  const name = `${className}-${claimName}`;
  const claimRef = { namespace: space.name, name: claimName };
  const spec = { accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, storageClassName: className, claimRef };
  await space.create({
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name },
    spec: { ...spec, csi: { driver: "example.com", volumeHandle: name } },
  });
}
