{{- if .Values.admissionPolicy.enabled }}
{{- $name := printf "%s%s-names" (include "plimsoll.name" .) (ternary "" (printf "-%s" .Release.Namespace) (empty .Values.namespaces)) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  # A fault here must not let a false name pass as verified.
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [plimsoll.dev], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [shifts, freezes, clusterfreezes]}
  matchConditions:
    # A backup brings a Shift back with other people's orders, and the controller verifies no name
    # that a Shift was created with. A dry run is how it finds out whether this policy is in force.
    - name: not-a-restored-shift
      expression: request.resource.resource != 'shifts' || request.operation == 'UPDATE' || has(request.dryRun) && request.dryRun
  variables:
    - name: user
      expression: request.userInfo.username
    - name: spec
      expression: "has(dyn(object).spec) ? dyn(object).spec : dyn({})"
    - name: old
      expression: "oldObject != null && has(dyn(oldObject).spec) ? dyn(oldObject).spec : dyn({})"
    # Another person's name may stay on an order that is unchanged. It may also stay where a merge patch has
    # changed the order, so that terms no longer matches: it is then no part of the order, and is shown nowhere.
    - name: ordersAreHonest
      expression: >-
        ['promote', 'abort', 'retry', 'pause', 'resume', 'undo', 'restart', 'check', 'release'].all(kind,
          !(kind in variables.spec) || [variables.spec[kind]].all(order,
            !has(order.by) || order.by == '' || order.by == variables.user
            || kind in variables.old && [variables.old[kind]].all(before,
              order == before
              || has(before.by) && before.by == order.by && has(before.terms) && has(order.terms) && before.terms == order.terms
              && order.terms != '' && order.terms != ['revision', 'attempt', 'step', 'to', 'id', 'keep', 'only', 'full', 'force', 'jobs', 'uninstall']
                .filter(f, f in order && order[f] != false && order[f] != '' && order[f] != [] && (f != 'attempt' || order.revision != ''))
                .map(f, f + '=' + (f == 'only' ? order[f].join(',') : string(order[f])))
                .join(' '))))
    - name: freezeIsHonest
      expression: >-
        !has(variables.spec.by) || variables.spec.by == variables.user
        || (has(variables.spec.lifted) || !has(variables.old.lifted))
        && ['by', 'reason', 'at', 'until'].all(f,
          f in variables.spec ? f in variables.old && variables.spec[f] == variables.old[f] : !(f in variables.old))
    - name: liftingIsHonest
      expression: >-
        !has(variables.spec.lifted) || !has(variables.spec.lifted.by) || variables.spec.lifted.by == variables.user
        || has(variables.old.lifted) && variables.old.lifted == variables.spec.lifted
    - name: lettingThroughIsHonest
      expression: >-
        !has(variables.spec.letThrough) || variables.spec.letThrough.all(entry,
          !has(entry.by) || entry.by == variables.user || has(variables.old.letThrough) && entry in variables.old.letThrough)
  validations:
    - expression: variables.ordersAreHonest && variables.freezeIsHonest && variables.liftingIsHonest && variables.lettingThroughIsHonest
      reason: Forbidden
      # The controller looks for the first words of either message.
      message: "Plimsoll refuses a false name: set 'by' to your own in what you write or change, or remove it"
      messageExpression: >-
        "Plimsoll refuses a false name: you are " + variables.user + ", so set 'by' to that in what you write or change, or remove it"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
  {{- with .Values.namespaces }}
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
  {{- end }}
{{- end }}
