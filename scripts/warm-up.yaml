# The build applies this in the sandbox, to have the usual code compiled ahead of time.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: warm-up, region: us-west-2 }
iam:
  withOIDC: true
  serviceAccounts:
    - metadata:
        name: dns
        namespace: kube-system
      wellKnownPolicies:
        externalDNS: true
  podIdentityAssociations:
    - namespace: apps
      serviceAccountName: reader
      permissionPolicyARNs: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]
accessConfig:
  accessEntries:
    - principalARN: arn:aws:iam::111122223333:role/viewers
      accessPolicies:
        - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy
          accessScope:
            type: cluster
