# Most HelmReleases need no ignore rule. These are for Istio with subsets, ALB, and blue-green by
# selector, where a correction in mid-rollout does harm. Keep yours, and put in your own names.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
spec:
  driftDetection:
    mode: enabled
    ignore:
      # istio
      - target: {kind: DestinationRule, name: web}
        paths: [/spec/subsets]
      # alb
      - target: {kind: Ingress, name: web}
        paths: [/metadata/annotations/alb.ingress.kubernetes.io~1actions.web, /spec/rules, /spec/defaultBackend]
      # blueGreen with no mesh, and a preview Service that is in Git
      - target: {kind: Service, name: web}
        paths: [/spec/selector]
      - target: {kind: Service, name: web-preview}
        paths: [/spec/selector]
