---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: shifts.plimsoll.dev
spec:
  group: plimsoll.dev
  names:
    kind: Shift
    listKind: ShiftList
    plural: shifts
    singular: shift
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.summary.step
      name: Step
      type: string
    - jsonPath: .status.summary['aborted','setWeight']
      name: Set
      type: string
    - jsonPath: .status.summary.actualWeight
      name: Actual
      type: string
    - jsonPath: .status.wait.reason
      name: Waiting
      type: string
    - jsonPath: .status.summary.freeze
      name: Freeze
      type: string
    - jsonPath: .status.stable
      name: Stable
      priority: 1
      type: string
    - jsonPath: .status.rollout.revision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Shift holds the progress of one Deployment's rollout and people's orders for
          it. The controller creates it, with the Deployment's name.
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
            description: |-
              ShiftSpec holds people's orders. An order changes the goal, never a weight
              or a replica count, and is ignored once the attempt that it names is over.
            properties:
              abort:
                description: Abort returns traffic to the stable revision.
                properties:
                  at:
                    description: 'At is when, by that user''s clock: in UTC, with
                      six decimals.'
                    format: date-time
                    pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                    type: string
                  attempt:
                    description: Attempt is 1 for the first rollout, and rises on
                      every template change and every retry.
                    format: int64
                    type: integer
                  by:
                    description: By is the user's name in Kubernetes. The admission
                      policy refuses any other.
                    maxLength: 512
                    type: string
                  force:
                    description: Force takes all traffic from the revision now, even
                      if that overloads stable.
                    type: boolean
                  reason:
                    maxLength: 500
                    type: string
                  revision:
                    description: Revision is the pod-template-hash.
                    maxLength: 63
                    type: string
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                required:
                - attempt
                - revision
                type: object
              check:
                description: Check runs the policy's checks once, against the stable
                  revision.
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
                  id:
                    maxLength: 63
                    minLength: 1
                    type: string
                  jobs:
                    description: Jobs lets the checks run that start work in the cluster,
                      unless a rollout is running.
                    type: boolean
                  only:
                    description: Only names the checks to run. Empty is all of them.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 50
                    type: array
                  reason:
                    maxLength: 500
                    type: string
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                required:
                - id
                type: object
              pause:
                description: Pause holds the rollout where it is. Remove it to resume.
                properties:
                  at:
                    description: 'At is when, by that user''s clock: in UTC, with
                      six decimals.'
                    format: date-time
                    pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                    type: string
                  attempt:
                    description: Attempt is 1 for the first rollout, and rises on
                      every template change and every retry.
                    format: int64
                    type: integer
                  by:
                    description: By is the user's name in Kubernetes. The admission
                      policy refuses any other.
                    maxLength: 512
                    type: string
                  reason:
                    maxLength: 500
                    type: string
                  revision:
                    description: Revision is the pod-template-hash.
                    maxLength: 63
                    type: string
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                required:
                - attempt
                - revision
                type: object
              promote:
                description: Promote opens one gate, or all of them.
                properties:
                  at:
                    description: 'At is when, by that user''s clock: in UTC, with
                      six decimals.'
                    format: date-time
                    pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                    type: string
                  attempt:
                    description: Attempt is 1 for the first rollout, and rises on
                      every template change and every retry.
                    format: int64
                    type: integer
                  by:
                    description: By is the user's name in Kubernetes. The admission
                      policy refuses any other.
                    maxLength: 512
                    type: string
                  full:
                    type: boolean
                  reason:
                    maxLength: 500
                    type: string
                  revision:
                    description: Revision is the pod-template-hash.
                    maxLength: 63
                    type: string
                  step:
                    description: Step is the index, from 0, of a pause or analysis
                      step.
                    format: int32
                    minimum: 0
                    type: integer
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                required:
                - attempt
                - revision
                type: object
                x-kubernetes-validations:
                - message: 'name the step to open, or set full: true'
                  rule: has(self.step) || (has(self.full) && self.full)
              release:
                description: |-
                  Release hands the Deployment back to Kubernetes. It stays released for
                  as long as this order stands.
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
                  id:
                    description: ID lets the same order be given again, to see whether
                      a controller answers.
                    maxLength: 63
                    type: string
                  keep:
                    description: |-
                      Keep is the pod-template-hash to end on: stable's, which puts its
                      template back, or the current template's, which promotes it fully.
                      Empty waits for the rollout to end by itself.
                    maxLength: 63
                    type: string
                  reason:
                    maxLength: 500
                    type: string
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                  uninstall:
                    description: |-
                      Uninstall marks the order of `plimsoll uninstall`. The Deployment stays
                      paused, and that command resumes it once all of the others are released too.
                    type: boolean
                type: object
              restart:
                description: Restart replaces every running pod, by eviction.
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
                  id:
                    maxLength: 63
                    minLength: 1
                    type: string
                  reason:
                    maxLength: 500
                    type: string
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                required:
                - id
                type: object
              resume:
                description: Resume says who removed the pause. It does nothing itself.
                properties:
                  at:
                    description: 'At is when, by that user''s clock: in UTC, with
                      six decimals.'
                    format: date-time
                    pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                    type: string
                  attempt:
                    description: Attempt is 1 for the first rollout, and rises on
                      every template change and every retry.
                    format: int64
                    type: integer
                  by:
                    description: By is the user's name in Kubernetes. The admission
                      policy refuses any other.
                    maxLength: 512
                    type: string
                  reason:
                    maxLength: 500
                    type: string
                  revision:
                    description: Revision is the pod-template-hash.
                    maxLength: 63
                    type: string
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                required:
                - attempt
                - revision
                type: object
              retry:
                description: Retry starts an aborted revision again from its first
                  step.
                properties:
                  at:
                    description: 'At is when, by that user''s clock: in UTC, with
                      six decimals.'
                    format: date-time
                    pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                    type: string
                  attempt:
                    description: Attempt is 1 for the first rollout, and rises on
                      every template change and every retry.
                    format: int64
                    type: integer
                  by:
                    description: By is the user's name in Kubernetes. The admission
                      policy refuses any other.
                    maxLength: 512
                    type: string
                  reason:
                    maxLength: 500
                    type: string
                  revision:
                    description: Revision is the pod-template-hash.
                    maxLength: 63
                    type: string
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                required:
                - attempt
                - revision
                type: object
              undo:
                description: Undo puts an earlier revision's template back on the
                  Deployment.
                properties:
                  at:
                    description: 'At is when, by that user''s clock: in UTC, with
                      six decimals.'
                    format: date-time
                    pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                    type: string
                  attempt:
                    description: Attempt is 1 for the first rollout, and rises on
                      every template change and every retry.
                    format: int64
                    type: integer
                  by:
                    description: By is the user's name in Kubernetes. The admission
                      policy refuses any other.
                    maxLength: 512
                    type: string
                  full:
                    description: Full goes there with no steps.
                    type: boolean
                  reason:
                    maxLength: 500
                    type: string
                  revision:
                    description: Revision is the pod-template-hash.
                    maxLength: 63
                    type: string
                  terms:
                    description: Terms repeats the order as it was given. If it no
                      longer matches, somebody else has changed the order, and by
                      and reason do not count.
                    maxLength: 4096
                    type: string
                  to:
                    description: To is the pod-template-hash of the revision to go
                      back to.
                    maxLength: 63
                    type: string
                required:
                - attempt
                - revision
                - to
                type: object
            type: object
          status:
            description: |-
              ShiftStatus is everything that a new controller needs to carry on. It has one
              writer, and being atomic spares the API server tracking each field's owner.
            properties:
              attempts:
                description: Attempts is the highest number that an attempt has had.
                format: int64
                type: integer
              autoscaling:
                description: Autoscaling is kept while an autoscaler may take a rollout's
                  extra pods for demand.
                properties:
                  changedAt:
                    description: ChangedAt is since when spec.replicas has been neither
                      the demand nor the autoscaler's answer.
                    format: date-time
                    type: string
                  measuredPods:
                    description: |-
                      MeasuredPods have been ready for long enough to show in the autoscaler's
                      metrics. MeasuredReplicas was the demand that they were started for.
                    format: int32
                    type: integer
                  measuredReplicas:
                    format: int32
                    type: integer
                  mostAsked:
                    description: MostAsked is the autoscaler's highest answer above
                      the demand.
                    format: int32
                    type: integer
                  mostPods:
                    description: MostPods is the most that have existed at once.
                    format: int32
                    type: integer
                  newPods:
                    description: NewPods is a higher count that has held since NewPodsSince.
                    format: int32
                    type: integer
                  newPodsSince:
                    format: date-time
                    type: string
                  settlingSince:
                    description: SettlingSince is when the extra pods had gone.
                    format: date-time
                    type: string
                type: object
              check:
                description: Check answers the order of that name, for as long as
                  it stands.
                properties:
                  checks:
                    description: Checks run one at a time, in this order.
                    items:
                      description: CheckResult is one check's part of a CheckReport.
                      properties:
                        limit:
                          description: Limit is the longest that the check may take,
                            until it has a result.
                          type: string
                        message:
                          type: string
                        name:
                          type: string
                        queries:
                          items:
                            description: Query is one question to a server.
                            properties:
                              answer:
                                description: Answer is a number or an HTTP status,
                                  never the server's own words. It is empty if there
                                  was neither.
                                type: string
                              text:
                                description: Text has its placeholders filled in,
                                  and nothing from a Secret. A long one is cut.
                                type: string
                            required:
                            - text
                            type: object
                          type: array
                        result:
                          description: SampleResult is what one measurement showed.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  id:
                    type: string
                  refusal:
                    description: Refusal says why no check is run.
                    type: string
                  revision:
                    description: Revision is the pod-template-hash that is measured.
                    type: string
                  startedAt:
                    format: date-time
                    type: string
                required:
                - id
                - revision
                - startedAt
                type: object
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deploymentGeneration:
                description: DeploymentGeneration is the Deployment generation that
                  this status describes.
                format: int64
                type: integer
              deploymentUID:
                description: DeploymentUID tells this Deployment's status from one
                  that a backup brought back.
                type: string
              entryRemovedAt:
                description: EntryRemovedAt is when the Deployment lost its entry,
                  unless it has a release order.
                format: date-time
                type: string
              freezes:
                description: Freezes lists those in force that cover the Deployment,
                  the cluster's first.
                items:
                  description: FreezeStatus is a freeze in force, as a Shift shows
                    it.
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
                    letThrough:
                      description: LetThrough is set if it does not hold the revision
                        of the Deployment's template.
                      properties:
                        at:
                          description: 'At is when, by that user''s clock: in UTC,
                            with six decimals.'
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
                        verified:
                          description: Verified means that the admission policy was
                            refusing false names. Otherwise the name is only claimed.
                          type: boolean
                      type: object
                    name:
                      description: Name is that of the Freeze or ClusterFreeze.
                      type: string
                    reason:
                      maxLength: 500
                      type: string
                    scope:
                      description: FreezeScope is what a freeze covers.
                      type: string
                    since:
                      description: Since is when the controller first applied it to
                        this Deployment.
                      format: date-time
                      type: string
                    until:
                      format: date-time
                      type: string
                    verified:
                      description: Verified means that the admission policy was refusing
                        false names. Otherwise the name is only claimed.
                      type: boolean
                  required:
                  - name
                  - scope
                  - since
                  type: object
                type: array
              heldGeneration:
                description: |-
                  HeldGeneration is the last Deployment generation at which it was known
                  to be paused, with all of its ReplicaSets accounted for.
                format: int64
                type: integer
              observedGeneration:
                description: ObservedGeneration is the Shift generation whose orders
                  have been read.
                format: int64
                type: integer
              phase:
                description: Phase sums a Shift up in a word.
                type: string
              policy:
                description: Policy is the policy in force, kept for when the ConfigMap's
                  is bad or gone.
                type: string
              provenReplicas:
                description: |-
                  ProvenReplicas trails Replicas after a scale-up until stable has caught
                  up, so that pods not yet started are not taken for pods lost.
                format: int32
                type: integer
              recording:
                description: Recording holds what has happened lately, until that
                  is stored in an AttemptRecord.
                properties:
                  closed:
                    description: Closed holds those that are on their way into AttemptRecords,
                      oldest first.
                    items:
                      description: Record is what happened in one attempt. Its steps
                        are counted from 1.
                      properties:
                        actions:
                          description: Actions are people's orders and freezes.
                          items:
                            description: Action is something that a person did.
                            properties:
                              at:
                                description: 'At is when, by that user''s clock: in
                                  UTC, with six decimals.'
                                format: date-time
                                pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                                type: string
                              by:
                                description: By is the user's name in Kubernetes.
                                  The admission policy refuses any other.
                                maxLength: 512
                                type: string
                              detail:
                                description: Detail completes the kind, such as "step
                                  2" or "with force".
                                type: string
                              kind:
                                description: ActionKind is an OrderKind, or one of
                                  those below.
                                type: string
                              reason:
                                maxLength: 500
                                type: string
                              time:
                                description: Time is when the controller read it.
                                format: date-time
                                type: string
                              verified:
                                description: Verified means that the admission policy
                                  was refusing false names. Otherwise the name is
                                  only claimed.
                                type: boolean
                            required:
                            - kind
                            - time
                            type: object
                          type: array
                        attempt:
                          description: Attempt is 1 for the first rollout, and rises
                            on every template change and every retry.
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
                          description: Later means that this only adds actions to
                            the attempt's own record, which was closed before them.
                          type: boolean
                        number:
                          description: Number is the revision's place in the Deployment's
                            history.
                          format: int64
                          type: integer
                        omitted:
                          description: Omitted counts what was left out to bound the
                            size.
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
                          description: Points has the weights and pods whenever they
                            changed. Each holds until the next.
                          items:
                            description: Point is how an attempt stood from one moment
                              on.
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
                                  description: RevisionPoint is one revision's traffic
                                    and pods.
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
                                description: SetWeight and ActualWeight are those
                                  of the attempt's revision.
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
                                description: 'At is the time measured: the end of
                                  the query''s window.'
                                format: date-time
                                type: string
                              check:
                                type: string
                              decisive:
                                description: Decisive means that it settled its check,
                                  or counted towards the check's failure.
                                type: boolean
                              dryRun:
                                type: boolean
                              message:
                                description: Message gives the value and the limit,
                                  or why there is no value.
                                type: string
                              result:
                                description: SampleResult is what one measurement
                                  showed.
                                type: string
                              skipped:
                                description: Skipped means that the canary could not
                                  be measured for a reason of Plimsoll's own, so onNoData
                                  does not apply.
                                type: boolean
                              step:
                                description: Step is 0 for a check in the background.
                                format: int32
                                type: integer
                              verdict:
                                description: Verdict is where the check stood after
                                  it.
                                type: string
                            required:
                            - at
                            - check
                            - result
                            - verdict
                            type: object
                          type: array
                        stable:
                          description: Stable is the revision that was stable when
                            the attempt began.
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
                            description: StepRecord is one step. It lasted until the
                              next one started, or the attempt ended.
                            properties:
                              action:
                                description: Action is the step in words, such as
                                  "setWeight 20%".
                                type: string
                              skipped:
                                type: boolean
                              startedAt:
                                description: StartedAt is absent if the step was skipped
                                  or not reached, or began before the record did.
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
                    type: array
                  open:
                    description: 'Open is the record that is still growing: the current
                      attempt''s, until only stable has pods.'
                    properties:
                      actions:
                        description: Actions are people's orders and freezes.
                        items:
                          description: Action is something that a person did.
                          properties:
                            at:
                              description: 'At is when, by that user''s clock: in
                                UTC, with six decimals.'
                              format: date-time
                              pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                              type: string
                            by:
                              description: By is the user's name in Kubernetes. The
                                admission policy refuses any other.
                              maxLength: 512
                              type: string
                            detail:
                              description: Detail completes the kind, such as "step
                                2" or "with force".
                              type: string
                            kind:
                              description: ActionKind is an OrderKind, or one of those
                                below.
                              type: string
                            reason:
                              maxLength: 500
                              type: string
                            time:
                              description: Time is when the controller read it.
                              format: date-time
                              type: string
                            verified:
                              description: Verified means that the admission policy
                                was refusing false names. Otherwise the name is only
                                claimed.
                              type: boolean
                          required:
                          - kind
                          - time
                          type: object
                        type: array
                      attempt:
                        description: Attempt is 1 for the first rollout, and rises
                          on every template change and every retry.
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
                        description: Later means that this only adds actions to the
                          attempt's own record, which was closed before them.
                        type: boolean
                      number:
                        description: Number is the revision's place in the Deployment's
                          history.
                        format: int64
                        type: integer
                      omitted:
                        description: Omitted counts what was left out to bound the
                          size.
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
                        description: Points has the weights and pods whenever they
                          changed. Each holds until the next.
                        items:
                          description: Point is how an attempt stood from one moment
                            on.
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
                                description: RevisionPoint is one revision's traffic
                                  and pods.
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
                              description: SetWeight and ActualWeight are those of
                                the attempt's revision.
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
                              description: 'At is the time measured: the end of the
                                query''s window.'
                              format: date-time
                              type: string
                            check:
                              type: string
                            decisive:
                              description: Decisive means that it settled its check,
                                or counted towards the check's failure.
                              type: boolean
                            dryRun:
                              type: boolean
                            message:
                              description: Message gives the value and the limit,
                                or why there is no value.
                              type: string
                            result:
                              description: SampleResult is what one measurement showed.
                              type: string
                            skipped:
                              description: Skipped means that the canary could not
                                be measured for a reason of Plimsoll's own, so onNoData
                                does not apply.
                              type: boolean
                            step:
                              description: Step is 0 for a check in the background.
                              format: int32
                              type: integer
                            verdict:
                              description: Verdict is where the check stood after
                                it.
                              type: string
                          required:
                          - at
                          - check
                          - result
                          - verdict
                          type: object
                        type: array
                      stable:
                        description: Stable is the revision that was stable when the
                          attempt began.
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
                          description: StepRecord is one step. It lasted until the
                            next one started, or the attempt ended.
                          properties:
                            action:
                              description: Action is the step in words, such as "setWeight
                                20%".
                              type: string
                            skipped:
                              type: boolean
                            startedAt:
                              description: StartedAt is absent if the step was skipped
                                or not reached, or began before the record did.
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
                  seen:
                    description: Seen lists the standing orders that are on record.
                    items:
                      description: SeenOrder tells an order that is on record from
                        the next of its kind.
                      properties:
                        digest:
                          type: string
                        kind:
                          description: OrderKind is an order's field in ShiftSpec.
                          type: string
                        verified:
                          description: Verified means that the admission policy was
                            refusing false names when the order was first read.
                          type: boolean
                      required:
                      - digest
                      - kind
                      type: object
                    type: array
                  unlisted:
                    description: Unlisted counts the records closed since the AttemptRecords
                      were last listed, to delete the old ones.
                    format: int32
                    type: integer
                type: object
              release:
                description: Release is set from when the Deployment starts to go
                  back to Kubernetes.
                properties:
                  drainUntil:
                    description: DrainUntil is when no proxy acts on the removed route
                      any more.
                    format: date-time
                    type: string
                  noConfigMap:
                    description: NoConfigMap means that the last policy took nothing
                      from the namespace's own ConfigMap, whose absence then hides
                      no entry.
                    type: boolean
                  receivers:
                    description: Receivers is the last policy's notifications, as
                      JSON. A finished release keeps it for those that are unsent.
                    type: string
                  stage:
                    description: ReleaseStage is how far a release has come.
                    type: string
                required:
                - stage
                type: object
              replicas:
                description: |-
                  Replicas is the demand: the Deployment's spec.replicas, less what an
                  autoscaler has added for the rollout's own extra pods.
                format: int32
                type: integer
              restart:
                description: Restart is the progress of a restart.
                properties:
                  before:
                    description: Before is the creation time below which a pod is
                      replaced.
                    format: date-time
                    type: string
                  done:
                    type: boolean
                  forTemplate:
                    description: ForTemplate means that a change of one of the policy's
                      restartAnnotations asked for it.
                    type: boolean
                  id:
                    description: ID is that of the last restart order, if any.
                    type: string
                  left:
                    description: Left counts the pods still to be replaced in the
                      revision whose turn it is.
                    format: int32
                    type: integer
                  ordered:
                    description: Ordered means that a person asked for it last, so
                      that no freeze holds it.
                    type: boolean
                required:
                - before
                - id
                type: object
              restoringSince:
                description: RestoringSince is since when a restored Deployment has
                  waited for its stable ReplicaSet.
                format: date-time
                type: string
              revisions:
                description: Revisions lists stable, the canary and every revision
                  with pods or traffic.
                items:
                  description: Revision is one pod template with its pods and traffic.
                  properties:
                    available:
                      format: int32
                      type: integer
                    backend:
                      description: Backend is set while the route lists the revision.
                      properties:
                        claim:
                          description: |-
                            Claim is the share of all requests that it must be able to take: its
                            weight, or more for header routes and mirrors.
                          pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                          type: string
                        draining:
                          description: Draining lists higher claims that proxies may
                            still act on, highest first.
                          items:
                            description: Drain is a claim that has been lowered.
                            properties:
                              claim:
                                pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                                type: string
                              since:
                                description: Since is when the last mesh confirmed
                                  the lower one.
                                format: date-time
                                type: string
                            required:
                            - claim
                            type: object
                          type: array
                        listedAt:
                          description: ListedAt is when the meshes first confirmed
                            that they know it.
                          format: date-time
                          type: string
                      type: object
                    desired:
                      description: Desired is the ReplicaSet's planned size.
                      format: int32
                      type: integer
                    hash:
                      description: Hash is the pod-template-hash.
                      type: string
                    idleSince:
                      description: IdleSince is when the meshes confirmed that an
                        outgoing revision has no traffic.
                      format: date-time
                      type: string
                    leaving:
                      description: Leaving says why an outgoing revision is on its
                        way out.
                      type: string
                    number:
                      description: Number is the revision's place in the Deployment's
                        history.
                      format: int64
                      type: integer
                    role:
                      description: Role is the part that a revision plays.
                      type: string
                    targets:
                      description: Targets is the healthy targets that a load balancer
                        last counted for it.
                      format: int32
                      type: integer
                    wanted:
                      description: Wanted is the weight asked of the meshes, while
                        that is not the actual one.
                      pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                      type: string
                    weight:
                      description: Weight is the actual weight. While the route is
                        not pinned it is the revision's share of the pods.
                      pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                      type: string
                  required:
                  - hash
                  - role
                  type: object
                type: array
              rollout:
                description: 'Rollout is the current attempt: the one for the Deployment''s
                  template.'
                properties:
                  attempt:
                    description: Attempt is 1 for the first rollout, and rises on
                      every template change and every retry.
                    format: int64
                    type: integer
                  background:
                    description: Background names the checks that run from step BackgroundFrom
                      to the end.
                    items:
                      type: string
                    type: array
                  backgroundFrom:
                    format: int32
                    type: integer
                  baseTemplate:
                    description: BaseTemplate is that digest without the policy's
                      restartAnnotations, if the template has any.
                    type: string
                  cap:
                    description: Cap says why the canary has less than SetWeight.
                    properties:
                      long:
                        description: Long is set once the cap has lasted five minutes.
                        type: boolean
                      reason:
                        description: CapReason names what holds a weight down.
                        type: string
                      since:
                        format: date-time
                        type: string
                    required:
                    - reason
                    - since
                    type: object
                  checks:
                    items:
                      description: CheckRun is the tally of one check at one step
                        of one attempt.
                      properties:
                        dryRun:
                          type: boolean
                        errors:
                          description: Errors counts the errors since the last sample
                            that was not one.
                          format: int32
                          type: integer
                        evidence:
                          description: Evidence is kept for a check that counts requests,
                            until its step is over.
                          properties:
                            alarming:
                              description: Alarming means that the last interval was
                                so bad that no step may end before the next.
                              type: boolean
                            state:
                              description: State is the sequential test's own, as
                                JSON.
                              type: string
                            suspect:
                              description: Suspect means that the canary is past a
                                limit, though that may be chance or an outage.
                              type: boolean
                            until:
                              description: Until is where the last interval ended,
                                and so where the next starts.
                              format: date-time
                              type: string
                          required:
                          - state
                          - until
                          type: object
                        failed:
                          format: int32
                          type: integer
                        last:
                          description: Sample is one measurement.
                          properties:
                            at:
                              description: 'At is the time measured: the end of the
                                query''s window.'
                              format: date-time
                              type: string
                            message:
                              description: Message gives the value and the limit,
                                or why there is no value.
                              type: string
                            result:
                              description: SampleResult is what one measurement showed.
                              type: string
                            skipped:
                              description: Skipped means that the canary could not
                                be measured for a reason of Plimsoll's own, so onNoData
                                does not apply.
                              type: boolean
                          required:
                          - at
                          - result
                          type: object
                        name:
                          type: string
                        passed:
                          format: int32
                          type: integer
                        step:
                          description: Step is the index of the analysis step, or
                            -1 in the background.
                          format: int32
                          type: integer
                        taken:
                          description: Taken counts every sample, whatever its result,
                            and so numbers the next.
                          format: int32
                          type: integer
                        verdict:
                          description: Verdict is where a check stands.
                          type: string
                      required:
                      - name
                      - step
                      - verdict
                      type: object
                    type: array
                  endedAt:
                    format: date-time
                    type: string
                  exposedSince:
                    description: ExposedSince is since when the canary has had pods,
                      and traffic if any was asked for.
                    format: date-time
                    type: string
                  frozenSince:
                    description: FrozenSince is since when a freeze has held it.
                    format: date-time
                    type: string
                  frozenWeight:
                    description: FrozenWeight is the share that the canary had then.
                      It gets no more, and has pods for no more, until the freeze
                      ends.
                    pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                    type: string
                  full:
                    description: Full means that the remaining gates are skipped,
                      except those of Required.
                    type: boolean
                  message:
                    description: Message says why the attempt was aborted.
                    type: string
                  mostAvailable:
                    description: MostAvailable is the most pods that the revision
                      had in this step. Passing it is progress.
                    format: int32
                    type: integer
                  notRun:
                    description: NotRun names the checks that are passed over, because
                      the Deployment has no Service.
                    items:
                      type: string
                    type: array
                  outcome:
                    description: Outcome is empty while the attempt runs.
                    type: string
                  pausedBy:
                    description: PausedBy is set while a pause order with a name or
                      a reason stands.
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
                      verified:
                        description: Verified means that the admission policy was
                          refusing false names. Otherwise the name is only claimed.
                        type: boolean
                    type: object
                  reached:
                    description: Reached means that the canary has had what the first
                      step asks for. Until then an edit replaces the steps.
                    type: boolean
                  required:
                    description: Required names the checks that the cluster requires
                      now. They run whenever the canary has traffic.
                    items:
                      type: string
                    type: array
                  revision:
                    description: Revision is the pod-template-hash.
                    maxLength: 63
                    type: string
                  setWeight:
                    description: SetWeight is what the steps ask for the canary.
                    pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                    type: string
                  stalledSince:
                    description: StalledSince starts the progress deadline.
                    format: date-time
                    type: string
                  startedAt:
                    format: date-time
                    type: string
                  step:
                    description: Step is an index into steps, so it is one less than
                      the number that people are shown in summary.step.
                    format: int32
                    type: integer
                  stepStartedAt:
                    format: date-time
                    type: string
                  steps:
                    description: Steps are the steps that the attempt started with,
                      the closing setWeight of 100 included.
                    items:
                      description: Step is one step of a rollout. Exactly one field
                        is set.
                      properties:
                        analysis:
                          description: Analysis waits until every check named has
                            passed.
                          properties:
                            checks:
                              items:
                                type: string
                              type: array
                          required:
                          - checks
                          type: object
                        pause:
                          description: Pause waits for Duration, or without one for
                            a person.
                          properties:
                            duration:
                              type: string
                          type: object
                        setCanaryScale:
                          description: |-
                            CanaryScale sizes the canary apart from its weight. With neither field set
                            the canary follows its weight again.
                          properties:
                            replicas:
                              format: int32
                              type: integer
                            weight:
                              description: Weight is a share of the Deployment's replicas.
                              pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                              type: string
                          type: object
                        setHeaderRoute:
                          description: |-
                            HeaderRoute sends requests that have all of Match to the canary. An empty
                            Match removes the route of that name.
                          properties:
                            match:
                              items:
                                description: HeaderMatch tests one header.
                                properties:
                                  name:
                                    type: string
                                  value:
                                    description: StringMatch tests a string.
                                    properties:
                                      kind:
                                        description: MatchKind says how a StringMatch
                                          compares.
                                        enum:
                                        - exact
                                        - prefix
                                        - regex
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - kind
                                    - value
                                    type: object
                                required:
                                - name
                                - value
                                type: object
                              type: array
                            name:
                              type: string
                          required:
                          - name
                          type: object
                        setMirrorRoute:
                          description: |-
                            MirrorRoute copies requests that fit any of Match to the canary. An empty
                            Match removes the route of that name.
                          properties:
                            match:
                              items:
                                description: RequestMatch fits a request that passes
                                  all of its tests; with none, every request.
                                properties:
                                  headers:
                                    items:
                                      description: HeaderMatch tests one header.
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          description: StringMatch tests a string.
                                          properties:
                                            kind:
                                              description: MatchKind says how a StringMatch
                                                compares.
                                              enum:
                                              - exact
                                              - prefix
                                              - regex
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - kind
                                          - value
                                          type: object
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                  method:
                                    description: StringMatch tests a string.
                                    properties:
                                      kind:
                                        description: MatchKind says how a StringMatch
                                          compares.
                                        enum:
                                        - exact
                                        - prefix
                                        - regex
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - kind
                                    - value
                                    type: object
                                  path:
                                    description: StringMatch tests a string.
                                    properties:
                                      kind:
                                        description: MatchKind says how a StringMatch
                                          compares.
                                        enum:
                                        - exact
                                        - prefix
                                        - regex
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - kind
                                    - value
                                    type: object
                                type: object
                              type: array
                            name:
                              type: string
                            share:
                              description: Share is the part of the matching requests
                                that is copied.
                              pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                              type: string
                          required:
                          - name
                          - share
                          type: object
                        setWeight:
                          pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                          type: string
                      type: object
                    type: array
                  template:
                    description: |-
                      Template is a digest of the pod template, by which the attempt is
                      recognised should its ReplicaSet be deleted.
                    type: string
                  testableSince:
                    description: TestableSince is since when the policy's canaryService
                      has led to available pods of the canary.
                    format: date-time
                    type: string
                  undo:
                    description: Undo means that an undo order began it, to go back
                      to an earlier revision. No freeze holds it.
                    type: boolean
                required:
                - attempt
                - revision
                type: object
              route:
                description: Route is what the meshes were last asked for, beside
                  the revisions' weights.
                properties:
                  allPods:
                    description: AllPods is the backend that leads to every pod; it
                      has the traffic while the route is not pinned.
                    properties:
                      claim:
                        description: |-
                          Claim is the share of all requests that it must be able to take: its
                          weight, or more for header routes and mirrors.
                        pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                        type: string
                      draining:
                        description: Draining lists higher claims that proxies may
                          still act on, highest first.
                        items:
                          description: Drain is a claim that has been lowered.
                          properties:
                            claim:
                              pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                              type: string
                            since:
                              description: Since is when the last mesh confirmed the
                                lower one.
                              format: date-time
                              type: string
                          required:
                          - claim
                          type: object
                        type: array
                      listedAt:
                        description: ListedAt is when the meshes first confirmed that
                          they know it.
                        format: date-time
                        type: string
                    type: object
                  canary:
                    description: Canary is the revision that Headers, Mirrors and
                      the preview Service lead to.
                    type: string
                  confirmed:
                    description: Confirmed means that every mesh reports this route.
                    type: boolean
                  headers:
                    items:
                      description: |-
                        HeaderRoute sends requests that have all of Match to the canary. An empty
                        Match removes the route of that name.
                      properties:
                        match:
                          items:
                            description: HeaderMatch tests one header.
                            properties:
                              name:
                                type: string
                              value:
                                description: StringMatch tests a string.
                                properties:
                                  kind:
                                    description: MatchKind says how a StringMatch
                                      compares.
                                    enum:
                                    - exact
                                    - prefix
                                    - regex
                                    type: string
                                  value:
                                    type: string
                                required:
                                - kind
                                - value
                                type: object
                            required:
                            - name
                            - value
                            type: object
                          type: array
                        name:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  meshes:
                    description: Meshes is what each mesh reports.
                    items:
                      description: MeshStatus is one mesh's part in the route.
                      properties:
                        countsTargets:
                          description: CountsTargets means that it limits capacity
                            to its healthy targets.
                          type: boolean
                        name:
                          type: string
                        note:
                          description: Note says how far its confirmation can be trusted.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  mirrors:
                    items:
                      description: |-
                        MirrorRoute copies requests that fit any of Match to the canary. An empty
                        Match removes the route of that name.
                      properties:
                        match:
                          items:
                            description: RequestMatch fits a request that passes all
                              of its tests; with none, every request.
                            properties:
                              headers:
                                items:
                                  description: HeaderMatch tests one header.
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      description: StringMatch tests a string.
                                      properties:
                                        kind:
                                          description: MatchKind says how a StringMatch
                                            compares.
                                          enum:
                                          - exact
                                          - prefix
                                          - regex
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - kind
                                      - value
                                      type: object
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                              method:
                                description: StringMatch tests a string.
                                properties:
                                  kind:
                                    description: MatchKind says how a StringMatch
                                      compares.
                                    enum:
                                    - exact
                                    - prefix
                                    - regex
                                    type: string
                                  value:
                                    type: string
                                required:
                                - kind
                                - value
                                type: object
                              path:
                                description: StringMatch tests a string.
                                properties:
                                  kind:
                                    description: MatchKind says how a StringMatch
                                      compares.
                                    enum:
                                    - exact
                                    - prefix
                                    - regex
                                    type: string
                                  value:
                                    type: string
                                required:
                                - kind
                                - value
                                type: object
                            type: object
                          type: array
                        name:
                          type: string
                        share:
                          description: Share is the part of the matching requests
                            that is copied.
                          pattern: ^[0-9]{1,18}(/[1-9][0-9]{0,17})?$
                          type: string
                      required:
                      - name
                      - share
                      type: object
                    type: array
                  pinned:
                    description: Pinned means that traffic goes to the revisions'
                      own backends.
                    type: boolean
                  preparing:
                    description: Preparing means that the backend for all pods is
                      new, and the route waits for it to settle.
                    type: boolean
                  relisting:
                    description: |-
                      Relisting means that something else has reset a pinned route, and its backends are being listed again.
                      The revisions keep the weights that they will get back.
                    type: boolean
                  repairedAt:
                    format: date-time
                    type: string
                  repairs:
                    description: Repairs counts the latest writes by others that had
                      to be undone, each before the last had drained.
                    format: int32
                    type: integer
                  tested:
                    description: 'Tested is the revision that the policy''s canaryService
                      leads to: the canary, or between rollouts stable.'
                    type: string
                  unread:
                    description: Unread means that it was confirmed when it could
                      last be read.
                    type: boolean
                type: object
              service:
                description: Service is the Service whose traffic is shifted.
                type: string
              shard:
                description: Shard is the only controller that may act on this Deployment;
                  empty is the default one.
                type: string
              stable:
                description: Stable is the pod-template-hash of the last promoted
                  revision.
                type: string
              stableConfigMaps:
                description: StableConfigMaps is set while stable may be unable to
                  start a pod, and so gives none up.
                properties:
                  missing:
                    description: Missing names the ConfigMaps that its pods need,
                      and that did not exist when they were last read.
                    items:
                      type: string
                    type: array
                  unread:
                    description: Unread is why they could not be read.
                    type: string
                type: object
              stableTemplate:
                description: StableTemplate is kept while the Deployment has another,
                  so that stable's ReplicaSet can be made again.
                properties:
                  json:
                    description: JSON is the template as the API server gave it.
                    type: string
                  revision:
                    description: Revision is the pod-template-hash.
                    type: string
                required:
                - json
                - revision
                type: object
              summary:
                description: Summary repeats the main figures as text, for kubectl's
                  columns.
                properties:
                  aborted:
                    description: Aborted is SummaryAborted after an abort, and then
                      takes the place of SetWeight in the columns.
                    type: string
                  actualWeight:
                    type: string
                  freeze:
                    description: Freeze is the scope of the freeze that covers the
                      Deployment, or "let-through".
                    type: string
                  setWeight:
                    type: string
                  step:
                    description: Step is "2/5", counted from 1, or "-" when no rollout
                      is running.
                    type: string
                type: object
              ungated:
                description: 'Ungated means that Stable passed no gates: it was all
                  that there was to run.'
                type: boolean
              unsent:
                description: Unsent holds the notifications that are still on their
                  way, oldest first.
                items:
                  description: Notification is an event to send, with how the rollout
                    stood when it happened.
                  properties:
                    action:
                      description: Action is the order or the freeze that led to the
                        event.
                      properties:
                        at:
                          description: 'At is when, by that user''s clock: in UTC,
                            with six decimals.'
                          format: date-time
                          pattern: ^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$
                          type: string
                        by:
                          description: By is the user's name in Kubernetes. The admission
                            policy refuses any other.
                          maxLength: 512
                          type: string
                        detail:
                          description: Detail completes the kind, such as "step 2"
                            or "with force".
                          type: string
                        kind:
                          description: ActionKind is an OrderKind, or one of those
                            below.
                          type: string
                        reason:
                          maxLength: 500
                          type: string
                        time:
                          description: Time is when the controller read it.
                          format: date-time
                          type: string
                        verified:
                          description: Verified means that the admission policy was
                            refusing false names. Otherwise the name is only claimed.
                          type: boolean
                      required:
                      - kind
                      - time
                      type: object
                    attempt:
                      description: Attempt and the fields after it come from the attempt's
                        record.
                      format: int64
                      type: integer
                    changeCause:
                      type: string
                    event:
                      description: EventReason is the reason of an event on a Shift.
                      type: string
                    id:
                      description: ID is the same on every try, so that a receiver
                        can drop repeats.
                      type: string
                    images:
                      items:
                        type: string
                      type: array
                    message:
                      type: string
                    phase:
                      description: Phase sums a Shift up in a word.
                      type: string
                    revision:
                      type: string
                    sample:
                      description: Sample is the one that failed a check.
                      properties:
                        at:
                          description: 'At is the time measured: the end of the query''s
                            window.'
                          format: date-time
                          type: string
                        check:
                          type: string
                        decisive:
                          description: Decisive means that it settled its check, or
                            counted towards the check's failure.
                          type: boolean
                        dryRun:
                          type: boolean
                        message:
                          description: Message gives the value and the limit, or why
                            there is no value.
                          type: string
                        result:
                          description: SampleResult is what one measurement showed.
                          type: string
                        skipped:
                          description: Skipped means that the canary could not be
                            measured for a reason of Plimsoll's own, so onNoData does
                            not apply.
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
                    stable:
                      type: string
                    stableImages:
                      items:
                        type: string
                      type: array
                    summary:
                      description: Summary describes the template's revision.
                      properties:
                        aborted:
                          description: Aborted is SummaryAborted after an abort, and
                            then takes the place of SetWeight in the columns.
                          type: string
                        actualWeight:
                          type: string
                        freeze:
                          description: Freeze is the scope of the freeze that covers
                            the Deployment, or "let-through".
                          type: string
                        setWeight:
                          type: string
                        step:
                          description: Step is "2/5", counted from 1, or "-" when
                            no rollout is running.
                          type: string
                      type: object
                    time:
                      format: date-time
                      type: string
                    warning:
                      type: boolean
                  required:
                  - event
                  - id
                  - time
                  type: object
                type: array
              wait:
                description: Wait says what has to happen next. It is absent at rest.
                properties:
                  deadline:
                    description: |-
                      Deadline is when a timer ends, or when the wait counts as stuck. It is
                      absent only when a person has to act.
                    format: date-time
                    type: string
                  message:
                    type: string
                  reason:
                    description: WaitReason names a kind of wait.
                    type: string
                  revision:
                    description: Revision is the pod-template-hash whose pods are
                      awaited, if any.
                    type: string
                  since:
                    format: date-time
                    type: string
                required:
                - message
                - reason
                - since
                type: object
            type: object
            x-kubernetes-map-type: atomic
        type: object
    served: true
    storage: true
    subresources:
      status: {}
