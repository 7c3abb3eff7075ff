---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterfreezes.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: ClusterFreeze
    listKind: ClusterFreezeList
    plural: clusterfreezes
    singular: clusterfreeze
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.by
      name: By
      type: string
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.lifted.at
      name: Lifted
      type: date
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClusterFreeze holds every rollout in the cluster.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: FreezeSpec says why rollouts are held, and for how long.
            properties:
              at:
                description: 'At is when, by that user''s clock: in UTC, with six
                  decimals.'
                format: date-time
                pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                type: string
              by:
                description: By is the user's name in Kubernetes. The admission policy
                  refuses any other.
                maxLength: 512
                type: string
              letThrough:
                description: LetThrough lists the revisions that it does not hold.
                items:
                  description: LetThrough exempts one revision of one Deployment from
                    a freeze.
                  properties:
                    at:
                      description: 'At is when, by that user''s clock: in UTC, with
                        six decimals.'
                      format: date-time
                      pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                      type: string
                    by:
                      description: By is the user's name in Kubernetes. The admission
                        policy refuses any other.
                      maxLength: 512
                      type: string
                    name:
                      maxLength: 253
                      type: string
                    namespace:
                      maxLength: 63
                      type: string
                    reason:
                      maxLength: 500
                      type: string
                    revision:
                      description: Revision is the pod-template-hash.
                      maxLength: 63
                      type: string
                  required:
                  - name
                  - namespace
                  - revision
                  type: object
                maxItems: 100
                type: array
              lifted:
                description: Lifted ends it, and says who did that.
                properties:
                  at:
                    description: 'At is when, by that user''s clock: in UTC, with
                      six decimals.'
                    format: date-time
                    pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                    type: string
                  by:
                    description: By is the user's name in Kubernetes. The admission
                      policy refuses any other.
                    maxLength: 512
                    type: string
                  reason:
                    maxLength: 500
                    type: string
                type: object
              reason:
                maxLength: 500
                type: string
              until:
                description: Until is when it ends by itself. With none it lasts until
                  it is lifted or deleted.
                format: date-time
                pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-](0\d|1[0-4]):[0-5]\d)$
                type: string
            type: object
            x-kubernetes-validations:
            - message: give a reason, which everybody whose rollout waits will read
              rule: has(self.reason) && size(self.reason) > 0
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
