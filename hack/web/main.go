// Command web writes the TypeScript types of a Go package's JSON. It knows only what internal/web/wire uses, and refuses the rest.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

//go:generate go run . ../../internal/web/wire ../../internal/web/ui/src/wire.ts
//go:generate ./npm-run.sh build

func main() {
	paths, err := filepath.Glob(filepath.Join(os.Args[1], "*.go"))
	if err != nil {
		log.Fatal(err)
	}
	var specs []*ast.TypeSpec
	values := map[string][]string{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			log.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch spec := node.(type) {
			case *ast.TypeSpec:
				specs = append(specs, spec)
			case *ast.ValueSpec:
				name := types.ExprString(spec.Type)
				values[name] = append(values[name], types.ExprString(spec.Values[0]))
			}
		}
	}

	var out strings.Builder
	out.WriteString("// Code generated from internal/web/wire by `make generate`. DO NOT EDIT.\n")
	for _, spec := range specs {
		if object, ok := spec.Type.(*ast.StructType); ok {
			fmt.Fprintf(&out, "\nexport interface %s {\n%s}\n", spec.Name, fields(object))
		} else {
			fmt.Fprintf(&out, "\nexport type %s = %s;\n", spec.Name, strings.Join(values[spec.Name.Name], " | "))
		}
	}
	if err := os.WriteFile(os.Args[2], []byte(out.String()), 0o644); err != nil {
		log.Fatal(err)
	}
}

func fields(object *ast.StructType) string {
	var out strings.Builder
	for _, field := range object.Fields.List {
		name, option, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		if option == "omitempty" {
			name += "?"
		}
		if field.Doc != nil {
			fmt.Fprintf(&out, "  /** %s */\n", strings.Join(strings.Fields(field.Doc.Text()), " "))
		}
		fmt.Fprintf(&out, "  %s: %s;\n", name, typeScript(types.ExprString(field.Type)))
	}
	return out.String()
}

func typeScript(goType string) string {
	if element, ok := strings.CutPrefix(goType, "[]"); ok {
		return typeScript(element) + "[]"
	}
	switch goType = strings.TrimPrefix(goType, "*"); goType {
	case "string", "time.Time":
		return "string"
	case "bool":
		return "boolean"
	case "int", "int32", "int64", "uint16", "float64":
		return "number"
	}
	if !token.IsIdentifier(goType) || !token.IsExported(goType) {
		log.Fatalf("no TypeScript type for %s", goType)
	}
	return goType
}
