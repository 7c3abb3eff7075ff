# Health checks to merge into Argo CD's own ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  # This replaces the built-in check for every Deployment, so it judges those
  # that Plimsoll does not hold by the same rules.
  resource.customizations.health.apps_Deployment: |
    local status = obj.status or {}
    local held = (obj.metadata.annotations or {})["plimsoll.dev/held"] ~= nil

    local function condition(kind)
      for _, c in ipairs(status.conditions or {}) do
        if c.type == kind then return c end
      end
      return {}
    end

    if obj.spec.paused and not held then
      return {status = "Suspended", message = "The Deployment is paused"}
    end
    if (status.observedGeneration or 0) < (obj.metadata.generation or 0) then
      return {status = "Progressing", message = "Kubernetes has not read the latest change"}
    end

    local shift = condition("Shift")
    if held and (shift.reason == "Aborted" or shift.reason == "Degraded") then
      return {status = "Degraded", message = shift.message}
    end
    if condition("Progressing").reason == "ProgressDeadlineExceeded" then
      return {status = "Degraded", message = "The Deployment is past its progress deadline"}
    end

    -- A held Deployment counts no replica as updated until its template is promoted.
    local wanted, updated = obj.spec.replicas or 0, status.updatedReplicas or 0
    if updated < wanted then
      return {status = "Progressing", message = updated .. " of " .. wanted .. " replicas have the current template"}
    end
    if (status.replicas or 0) > updated then
      return {status = "Progressing", message = "Old replicas are still running"}
    end
    if (status.availableReplicas or 0) < updated then
      return {status = "Progressing", message = (status.availableReplicas or 0) .. " of " .. updated .. " replicas are available"}
    end
    return {status = "Healthy"}

  # Shown on the Shift in the resource tree; it does not count toward the Application's health.
  resource.customizations.health.plimsoll.dev_Shift: |
    local status = obj.status or {}
    if status.phase == nil or (status.observedGeneration or 0) < (obj.metadata.generation or 0) then
      return {status = "Progressing", message = "Plimsoll has not read the latest change"}
    end
    local health = {Healthy = "Healthy", Released = "Healthy", Paused = "Suspended", Aborted = "Degraded", Degraded = "Degraded"}
    local message = (status.wait or {}).message
    if status.phase == "Aborted" then
      message = (status.rollout or {}).message
    end
    return {status = health[status.phase] or "Progressing", message = message or status.phase}
