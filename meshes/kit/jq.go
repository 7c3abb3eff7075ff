package kit

// JQIsBackend returns a jq test of whether a name is one that [BackendName] gives for mesh, for
// a descriptor's Writes. It knows a revision as [Pass.BackendRevision] does, and fits any Deployment.
func JQIsBackend(mesh string) string {
	return `test("-` + mesh + `-(` + allPodsName + `|[4-9bcdf]{5,10}|[24-9b-df-hj-np-tv-xz]{10})$")`
}
