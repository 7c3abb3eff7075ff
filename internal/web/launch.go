package web

import (
	"errors"
	"fmt"
	"html"
	"os"
)

// WriteLaunchPage writes a page that leads to address, in a file that only this user can read, and returns
// its path. The browser is given that: every local user can read a process's arguments.
func WriteLaunchPage(address string) (string, error) {
	file, err := os.CreateTemp("", "plimsoll-dashboard-*.html")
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, `<!doctype html><meta http-equiv="refresh" content="0;url=%s"><title>Plimsoll</title><a href="%[1]s">Open the dashboard</a>`,
		html.EscapeString(address))
	return file.Name(), errors.Join(err, file.Close())
}
