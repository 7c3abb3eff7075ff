package dashboard

import (
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/stretchr/testify/assert"

	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

func TestTheKeyboardAloneIsEnough(t *testing.T) {
	t.Parallel()
	app := atGate(t)
	p := open(t, serve(t).Address("/"))
	p.Await(".rollouts", app.Namespace)

	p.Press('/')
	p.Write(app.Namespace)
	p.AwaitCount(".rollouts tbody tr", 1)
	p.Press(input.Enter)
	p.Await(".rollouts a:focus", harness.Name)
	p.Press(input.Enter)
	p.Await(".button.primary", "Promote")

	p.Press('?')
	p.Await("dialog", "Keyboard shortcuts")
	p.look("shortcuts")
	p.Press(input.Escape)
	p.AwaitCount("dialog", 0)

	p.Press('r')
	p.Await("[role=tooltip]", "nothing to retry")
	p.Press('a')
	p.Await("dialog input[name=reason]:focus", "")
	p.Press(input.Escape)
	p.AwaitCount("dialog", 0)
	p.Await("button:focus", "Abort")
	p.Press(input.Tab)
	p.Await("button:focus", "Retry")

	// Letters typed as a reason are no shortcuts.
	p.Press('p')
	p.Await("dialog input[name=reason]:focus", "")
	p.Press('g', 'a', 'p', input.Enter)
	app.AwaitWeight(harness.V2, 50)
	assert.Equal(t, "gap", specOf(t, app).Promote.Reason)
	p.AwaitCount("dialog", 0)

	p.Eval(`find(".chart input")[0].focus()`)
	p.Press(input.Home)
	p.Await(".legend.weights", "actual 0%")
	p.Press(input.Tab)

	const background = "getComputedStyle(document.body).backgroundColor"
	light := p.Eval(background)
	p.PreferScheme("dark")
	assert.NotEqual(t, light, p.Eval(background))
	p.Press('t')
	assert.Equal(t, light, p.Eval(background))

	p.Press('g')
	p.Await("h1", "Rollouts")
	p.Press('j')
	p.Await(".rollouts a:focus", "")
}
