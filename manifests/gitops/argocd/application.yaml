# The parts of an Application that keep Plimsoll's own backends out of Argo CD's diff. Keep the
# rules for what you have in Git, in this order, and put in your own names for web.
# Add no rule for the Deployment, and do not set RespectIgnoreDifferences.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
spec:
  syncPolicy:
    # Without this, every sync applies the route again, even if Git has not changed it.
    syncOptions: [ApplyOutOfSyncOnly=true]
  ignoreDifferences:
    # smi
    - group: split.smi-spec.io
      kind: TrafficSplit
      name: web
      jqPathExpressions:
        - '.spec.backends[]? | select(.service | . == "web" or test("-smi-(all-pods|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$"))'
    # istio
    - group: networking.istio.io
      kind: VirtualService
      name: web
      jqPathExpressions:
        - '.spec.http[]? | select(.name // "" | startswith("plimsoll-"))'
        - '.spec["http", "tcp", "tls"][]?.route[]? | select((.destination.subset // "" | test("^plimsoll-[0-9a-f]{8}-")) or (.destination.host | split(".")[0] | test("-istio-(all-pods|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$")))'
        - '.spec["http", "tcp", "tls"][]? | [.route[]? | select((.destination.host | split(".")[0] == "web") or .weight != 0)] as $used | select($used | length == 1) | .route[] | select(.destination.host | split(".")[0] == "web").weight'
        # Only if a rule divides its traffic between web and something else:
        # - '.spec["http", "tcp", "tls"][]? | select(any(.route[]?; (.destination.host | split(".")[0] == "web"))).route[].weight'
    - group: networking.istio.io
      kind: DestinationRule
      name: web
      jqPathExpressions:
        - '.spec.subsets[]? | select(.name | test("^plimsoll-[0-9a-f]{8}-"))'
    # alb
    - group: networking.k8s.io
      kind: Ingress
      name: web
      jqPathExpressions:
        - '.metadata.annotations["alb.ingress.kubernetes.io/actions.web"]'
        - '.spec.rules[]?.http.paths[]? | select(.backend.service.name // "" | startswith("web-plimsoll-header-"))'
        - '(.spec.rules[]?.http.paths[]?.backend, .spec.defaultBackend).service | select(.name // "" | . == "web" or startswith("web-plimsoll-port-"))'
    # gateway
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      name: web
      jqPathExpressions:
        - '.spec.rules[]? | select(any(.filters[]?.requestMirror.backendRef.name | strings; test("-gateway-(all-pods|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$")))'
        - '.spec.rules[]? | select(any(.backendRefs[]?.name; test("-gateway-(all-pods|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$")) and all(.backendRefs[]; .weight != 0))'
        - '.spec.rules[]?.backendRefs[]? | select(.name | test("-gateway-(all-pods|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$"))'
        - '.spec.rules[]? | [.backendRefs[]? | select(.name == "web" or .weight != 0)] as $used | select($used | length == 1) | .backendRefs[] | select(.name == "web").weight'
        # Only if a rule divides its traffic between web and something else:
        # - '.spec.rules[]? | select(any(.backendRefs[]?; .name == "web")).backendRefs[].weight'
    - group: gateway.networking.k8s.io
      kind: GRPCRoute
      name: web
      jqPathExpressions:
        - '.spec.rules[]? | select(any(.filters[]?.requestMirror.backendRef.name | strings; test("-gateway-(all-pods|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$")))'
        - '.spec.rules[]? | select(any(.backendRefs[]?.name; test("-gateway-(all-pods|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$")) and all(.backendRefs[]; .weight != 0))'
        - '.spec.rules[]?.backendRefs[]? | select(.name | test("-gateway-(all-pods|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$"))'
        - '.spec.rules[]? | [.backendRefs[]? | select(.name == "web" or .weight != 0)] as $used | select($used | length == 1) | .backendRefs[] | select(.name == "web").weight'
        # Only if a rule divides its traffic between web and something else:
        # - '.spec.rules[]? | select(any(.backendRefs[]?; .name == "web")).backendRefs[].weight'
    # blueGreen with no mesh, and a preview Service that is in Git
    - kind: Service
      name: web
      jqPathExpressions: ['.spec.selector["pod-template-hash"]']
    - kind: Service
      name: web-preview
      jqPathExpressions: ['.spec.selector["pod-template-hash"]']
