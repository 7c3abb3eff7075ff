package browser

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

// A Page is one tab. Its methods call Fatalf when they fail. Those that take
// a selector and a text mean the visible elements whose text contains that.
type Page struct {
	t       harness.T
	profile *rod.Browser
	rod     *rod.Page

	mu     sync.Mutex
	faults []string
}

// NewPage opens a blank tab in a profile of its own, as another person's would be.
func (b *Browser) NewPage(t harness.T) *Page {
	t.Helper()
	profile, err := b.rod.Incognito()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return newPage(t, profile)
}

// NewTab opens another tab in the same profile.
func (p *Page) NewTab() *Page { return newPage(p.t, p.profile) }

func newPage(t harness.T, profile *rod.Browser) *Page {
	p := &Page{t: t, profile: profile}
	var err error
	p.rod, err = profile.Page(proto.TargetCreateTarget{})
	p.must(err)
	// Every tab then behaves as the one in front.
	p.must(proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(p.rod))
	p.must(proto.BrowserGrantPermissions{BrowserContextID: profile.BrowserContextID, Permissions: []proto.BrowserPermissionType{
		proto.BrowserPermissionTypeClipboardReadWrite, proto.BrowserPermissionTypeClipboardSanitizedWrite}}.Call(profile))
	p.Resize(1280, 800)
	note := func(fault string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.faults = append(p.faults, fault)
	}
	go p.rod.EachEvent(func(e *proto.RuntimeExceptionThrown) {
		note(e.ExceptionDetails.Text + " " + e.ExceptionDetails.Exception.Description)
	}, func(e *proto.LogEntryAdded) {
		if e.Entry.Source == proto.LogLogEntrySourceSecurity {
			note(e.Entry.Text)
		}
	})()
	return p
}

// Close closes every tab of the profile.
func (p *Page) Close() { p.must(p.profile.Close()) }

// Faults returns the uncaught exceptions so far, and whatever the Content-Security-Policy has blocked.
func (p *Page) Faults() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.faults)
}

func (p *Page) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v", err)
	}
}

// Open goes to an address.
func (p *Page) Open(address string) {
	p.t.Helper()
	p.must(p.rod.Navigate(address))
}

// prelude is in scope of every expression.
const prelude = `const find = (selector, text = "") =>
	[...document.querySelectorAll(selector)].filter(e => e.checkVisibility() && (e.innerText ?? e.textContent).replace(/\s+/g, " ").includes(text));`

func (p *Page) eval(expression string) (*proto.RuntimeRemoteObject, error) {
	result, err := proto.RuntimeEvaluate{
		Expression: "{" + prelude + expression + "}", ReturnByValue: true, AwaitPromise: true, UserGesture: true,
	}.Call(p.rod)
	if err == nil && result.ExceptionDetails != nil {
		err = fmt.Errorf("%s: %s", expression, result.ExceptionDetails.Exception.Description)
	}
	if err != nil {
		return nil, err
	}
	return result.Result, nil
}

// Eval returns the value of a JavaScript expression, as text.
func (p *Page) Eval(expression string) string {
	p.t.Helper()
	result, err := p.eval(expression)
	p.must(err)
	return result.Value.String()
}

// Until waits for a JavaScript expression to be true. It may fail meanwhile, as it does between two pages.
func (p *Page) Until(expression string) {
	p.t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(p.t.Context(), 25*time.Millisecond, harness.Patience, true, func(context.Context) (bool, error) {
		var result *proto.RuntimeRemoteObject
		result, last = p.eval(expression)
		return last == nil && result.Value.Bool(), nil
	})
	if err != nil {
		p.t.Fatalf("gave up waiting for %s (last error: %v). The page says:\n%s", expression, last, p.Eval("document.body.innerText"))
	}
}

// Await waits until there is such an element.
func (p *Page) Await(selector, text string) {
	p.t.Helper()
	p.Until(fmt.Sprintf("find(%q, %q).length > 0", selector, text))
}

// AwaitCount waits until a selector finds n visible elements.
func (p *Page) AwaitCount(selector string, n int) {
	p.t.Helper()
	p.Until(fmt.Sprintf("find(%q).length == %d", selector, n))
}

// Click waits until the first such element is enabled and nothing covers it, and clicks
// it. That is one step in the page, since a live page may move between two.
func (p *Page) Click(selector, text string) {
	p.t.Helper()
	p.Until(fmt.Sprintf(`const e = find(%q, %q)[0];
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		const ready = !e.disabled && e.ariaDisabled != "true" && e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
		if (ready) { e.focus(); e.click(); }
		ready`, selector, text))
}

// Choose picks an option of a select element by its value.
func (p *Page) Choose(selector, value string) {
	p.t.Helper()
	p.Until(fmt.Sprintf(`const e = find(%q)[0]; e.value = %q; e.value == %[2]q && e.dispatchEvent(new Event("change"))`, selector, value))
}

// Press presses keys, one after another.
func (p *Page) Press(keys ...input.Key) {
	p.t.Helper()
	p.must(p.rod.Keyboard.Type(keys...))
}

// Write enters text where the focus is.
func (p *Page) Write(text string) {
	p.t.Helper()
	p.must(p.rod.InsertText(text))
}

// Resize sets the window's size.
func (p *Page) Resize(width, height int) {
	p.t.Helper()
	p.must(proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1}.Call(p.rod))
	p.Eval("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(drawn))))")
}

// PreferScheme sets the system's colour scheme: "light" or "dark".
func (p *Page) PreferScheme(scheme string) {
	p.t.Helper()
	p.must(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}.Call(p.rod))
}

// Screenshot returns the window as a PNG.
func (p *Page) Screenshot() []byte {
	p.t.Helper()
	shot, err := proto.PageCaptureScreenshot{}.Call(p.rod)
	p.must(err)
	return shot.Data
}
