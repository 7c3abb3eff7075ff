---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: attemptrecords.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: AttemptRecord
    listKind: AttemptRecordList
    plural: attemptrecords
    singular: attemptrecord
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.ownerReferences[0].name
      name: Deployment
      type: string
    - jsonPath: .record.attempt
      name: Attempt
      type: integer
    - jsonPath: .record.revision
      name: Revision
      type: string
    - jsonPath: .record.outcome
      name: Outcome
      type: string
    - jsonPath: .record.startedAt
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AttemptRecord keeps what happened in an attempt that is over. The controller
          writes it, and the Deployment owns it. Read it with `plimsoll history`.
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
          record:
            description: Record is what happened in one attempt. Its steps are counted
              from 1.
            properties:
              actions:
                description: Actions are people's orders and freezes.
                items:
                  description: Action is something that a person did.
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
                    detail:
                      description: Detail completes the kind, such as "step 2" or
                        "with force".
                      type: string
                    kind:
                      description: ActionKind is an OrderKind, or one of those below.
                      type: string
                    reason:
                      maxLength: 500
                      type: string
                    time:
                      description: Time is when the controller read it.
                      format: date-time
                      type: string
                    verified:
                      description: Verified means that the admission policy was refusing
                        false names. Otherwise the name is only claimed.
                      type: boolean
                  required:
                  - kind
                  - time
                  type: object
                type: array
              attempt:
                description: Attempt is 1 for the first rollout, and rises on every
                  template change and every retry.
                format: int64
                type: integer
              cause:
                description: Cause says why it ended so.
                type: string
              changeCause:
                type: string
              endedAt:
                format: date-time
                type: string
              images:
                items:
                  type: string
                type: array
              later:
                description: Later means that this only adds actions to the attempt's
                  own record, which was closed before them.
                type: boolean
              number:
                description: Number is the revision's place in the Deployment's history.
                format: int64
                type: integer
              omitted:
                description: Omitted counts what was left out to bound the size.
                properties:
                  actions:
                    format: int32
                    type: integer
                  points:
                    format: int32
                    type: integer
                  samples:
                    format: int32
                    type: integer
                type: object
              outcome:
                description: Outcome is empty while the attempt runs.
                type: string
              points:
                description: Points has the weights and pods whenever they changed.
                  Each holds until the next.
                items:
                  description: Point is how an attempt stood from one moment on.
                  properties:
                    actualWeight:
                      pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                      type: string
                    at:
                      format: date-time
                      type: string
                    revisions:
                      description: Revisions has those with pods or traffic.
                      items:
                        description: RevisionPoint is one revision's traffic and pods.
                        properties:
                          available:
                            format: int32
                            type: integer
                          desired:
                            format: int32
                            type: integer
                          hash:
                            type: string
                          weight:
                            pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                            type: string
                        required:
                        - hash
                        type: object
                      type: array
                    setWeight:
                      description: SetWeight and ActualWeight are those of the attempt's
                        revision.
                      pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                      type: string
                    step:
                      description: Step is 0 once the attempt has ended.
                      format: int32
                      type: integer
                  required:
                  - at
                  type: object
                type: array
              revision:
                description: Revision is the pod-template-hash.
                maxLength: 63
                type: string
              samples:
                items:
                  description: SampleRecord is one sample of one check.
                  properties:
                    at:
                      description: 'At is the time measured: the end of the query''s
                        window.'
                      format: date-time
                      type: string
                    check:
                      type: string
                    decisive:
                      description: Decisive means that it settled its check, or counted
                        towards the check's failure.
                      type: boolean
                    dryRun:
                      type: boolean
                    message:
                      description: Message gives the value and the limit, or why there
                        is no value.
                      type: string
                    result:
                      description: SampleResult is what one measurement showed.
                      type: string
                    skipped:
                      description: Skipped means that the canary could not be measured
                        for a reason of Plimsoll's own, so onNoData does not apply.
                      type: boolean
                    step:
                      description: Step is 0 for a check in the background.
                      format: int32
                      type: integer
                    verdict:
                      description: Verdict is where the check stood after it.
                      type: string
                  required:
                  - at
                  - check
                  - result
                  - verdict
                  type: object
                type: array
              stable:
                description: Stable is the revision that was stable when the attempt
                  began.
                type: string
              stableImages:
                items:
                  type: string
                type: array
              startedAt:
                format: date-time
                type: string
              steps:
                items:
                  description: StepRecord is one step. It lasted until the next one
                    started, or the attempt ended.
                  properties:
                    action:
                      description: Action is the step in words, such as "setWeight
                        20%".
                      type: string
                    skipped:
                      type: boolean
                    startedAt:
                      description: StartedAt is absent if the step was skipped or
                        not reached, or began before the record did.
                      format: date-time
                      type: string
                  required:
                  - action
                  type: object
                type: array
            required:
            - attempt
            - revision
            - startedAt
            type: object
            x-kubernetes-map-type: atomic
        required:
        - record
        type: object
    served: true
    storage: true
    subresources: {}
