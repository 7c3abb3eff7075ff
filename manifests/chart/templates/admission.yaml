{{- if .Values.admissionPolicy.enabled }}
{{- /* Releases that manage their own namespaces may share a name, and these objects are cluster-wide. */}}
{{- $name := printf "%s%s-hold" (include "plimsoll.name" .) (ternary "" (printf "-%s" .Release.Namespace) (empty .Values.namespaces)) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "plimsoll.labels" . | nindent 4 }}
spec:
  # The controller recovers from a lost hold, so a fault here must not block deployments.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments, deployments/status]}
  matchConditions:
    - name: held
      expression: >-
        has(oldObject.metadata.annotations) && 'plimsoll.dev/held' in oldObject.metadata.annotations
        && has(oldObject.spec.paused) && oldObject.spec.paused
  validations:
    # Only the writer tells a release from a replacement: both drop the annotation and the pause.
    - expression: >-
        (has(object.spec.paused) && object.spec.paused)
        || (has(request.options.fieldManager) && request.options.fieldManager == 'plimsoll')
      reason: Forbidden
      messageExpression: >-
        "Plimsoll holds this Deployment paused; unpausing it would ship its template with no steps. Use 'plimsoll promote "
        + request.name + " -n " + request.namespace + "' to move a rollout on, 'plimsoll release "
        + request.name + " -n " + request.namespace + "' to hand the Deployment back, "
        + "or 'kubectl apply' of a manifest with no spec.paused to change it"
    # Flux trusts a condition once observedGeneration is current. Kubernetes may get there before Plimsoll
    # has taken an old abort's condition off, so it is asked to try again. Its scaling is not held up.
    - expression: >-
        object.status.?observedGeneration.orValue(0) < object.metadata.generation
        || !object.status.?conditions.orValue([]).exists(c, c.type == 'Stalled'
        && c.?message.orValue('').startsWith('See plimsoll why ')
        && !c.message.endsWith('(generation ' + string(object.metadata.generation) + ')'))
      message: Plimsoll has yet to read this generation, and the Stalled condition is about an earlier one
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
