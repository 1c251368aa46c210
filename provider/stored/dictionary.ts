/**
 * Text that most states contain. The compressor refers to it in place of spelling it out, which is all the gain there is
 * for a short state. It is part of format 3, and stored states cannot be read with any other: never change it.
 */
export const DICTIONARY = Buffer.from(
  [
    // Workloads, with the server's defaults.
    '"apiVersion":"apps/v1","kind":"Deployment","deployment.kubernetes.io/revision":"1","generation":1,',
    '"spec":{"replicas":1,"selector":{"matchLabels":{"app.kubernetes.io/name":"","app.kubernetes.io/instance":"',
    '"template":{"metadata":{"labels":{"app":""}},"spec":{"containers":[{"name":"","image":"',
    '"ports":[{"name":"http","containerPort":8080,"protocol":"TCP"}],"env":[{"name":"","value":"',
    '"valueFrom":{"secretKeyRef":{"name":"","key":"","volumeMounts":[{"name":"","mountPath":"/',
    '"resources":{"limits":{"cpu":"","memory":""},"requests":{"cpu":"100m","memory":"128Mi"}},',
    '"readinessProbe":{"httpGet":{"path":"/","port":8080,"scheme":"HTTP"},"timeoutSeconds":1,"periodSeconds":10,',
    '"successThreshold":1,"failureThreshold":3},"resources":{},"terminationMessagePath":"/dev/termination-log",',
    '"terminationMessagePolicy":"File","imagePullPolicy":"IfNotPresent"}],"restartPolicy":"Always",',
    '"terminationGracePeriodSeconds":30,"dnsPolicy":"ClusterFirst","serviceAccountName":"","securityContext":{},',
    '"schedulerName":"default-scheduler"}},"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":"25%",',
    '"maxSurge":"25%"}},"revisionHistoryLimit":10,"progressDeadlineSeconds":600},"status":{"observedGeneration":1,',
    '"replicas":1,"updatedReplicas":1,"readyReplicas":1,"availableReplicas":1,"conditions":[{"type":"Available",',
    '"status":"True","lastUpdateTime":"20","lastTransitionTime":"20","reason":"MinimumReplicasAvailable",',
    '"message":"Deployment has minimum availability."},{"type":"Progressing","reason":"NewReplicaSetAvailable",',
    '"message":"ReplicaSet has successfully progressed."}]}',
    // Services and config.
    '"kind":"Service","spec":{"ports":[{"protocol":"TCP","port":80,"targetPort":8080}],"selector":{"app":""},',
    '"clusterIP":"10.","clusterIPs":["10."],"type":"ClusterIP","sessionAffinity":"None","ipFamilies":["IPv4"],',
    '"ipFamilyPolicy":"SingleStack","internalTrafficPolicy":"Cluster"},"status":{"loadBalancer":{}}',
    '"kind":"ServiceAccount","kind":"Secret","type":"Opaque","sensitive":true,"annotations":{"pulumi.com/',
    // The two outputs.
    '{"live":{"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"","namespace":"","uid":"","resourceVersion":"',
    '","creationTimestamp":"20Z","labels":{"kubesteady/owner":"","kubesteady/stack":""},',
    '"annotations":{"kubesteady/stack-name":"organization/"}},"data":{""}},"applied":[null]}',
    '{"version":3,"marks":{"stack":"","stackName":"organization/","owner":""},"cluster":{"server":"https://","ca":"',
    '","uid":""},"namespace":"default","wait":true,"timeout":600,"hasSecrets":false,"records":[{"ref":{"apiVersion":"v1",',
    '"kind":"ConfigMap","namespace":"","name":""},"uid":""}],"applied":[{"declared":{"apiVersion":"v1","kind":"ConfigMap",',
    '"metadata":{"name":"","namespace":"","labels":{"","annotations":{""}},"data":{""}},"observed":{"metadata":{"name":"',
  ].join(""),
);
