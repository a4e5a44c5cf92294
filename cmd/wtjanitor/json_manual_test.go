package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"

	"github.com/google/go-cmp/cmp"
)

// jsonFields maps the path of a field, such as "trees[].from", to the manual's name for its type.
type jsonFields map[string]string

var (
	sectionMarker = regexp.MustCompile(`^<!-- (\w+\.\w+) -->$`)
	fieldRow      = regexp.MustCompile("^\\| `([^`]+)` \\| ([^|]+) \\| \\S.* \\|$")
)

// readDocumentedFields returns the tables of docs/json.md, by the Go type that the comment above each names.
func readDocumentedFields(t *testing.T) map[string]jsonFields {
	t.Helper()
	text, err := os.ReadFile("../../docs/json.md")
	fixture.RequireNoError(t, err)
	sections := map[string]jsonFields{}
	var fields jsonFields
	for line := range strings.SplitSeq(string(text), "\n") {
		if marker := sectionMarker.FindStringSubmatch(line); marker != nil {
			fields = jsonFields{}
			sections[marker[1]] = fields
		} else if row := fieldRow.FindStringSubmatch(line); row != nil && fields != nil {
			fields[row[1]] = row[2]
		}
	}
	return sections
}

// schemaReader derives JSON fields from source code. Types are named "package.Type".
type schemaReader struct {
	t            *testing.T
	declarations map[string]ast.Expr
	// sections holds the types that have their own table, and so are not expanded in other tables.
	sections map[string]jsonFields
}

// parseTypeDeclarations returns the package-level types of the module, without those of tests.
func parseTypeDeclarations(t *testing.T) map[string]ast.Expr {
	t.Helper()
	declarations := map[string]ast.Expr{}
	for _, pattern := range []string{"../../*/*.go", "../../*/*/*.go"} {
		paths, err := filepath.Glob(pattern)
		fixture.RequireNoError(t, err)
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			fixture.RequireNoError(t, err)
			ast.Inspect(file, func(node ast.Node) bool {
				if spec, isType := node.(*ast.TypeSpec); isType {
					declarations[file.Name.Name+"."+spec.Name.Name] = spec.Type
				}
				_, isFunction := node.(*ast.FuncDecl)
				return !isFunction
			})
		}
	}
	return declarations
}

// qualifyName returns the name of a type that the declaration of ownerName refers to.
func qualifyName(ownerName string, expression ast.Expr) string {
	name := strings.TrimPrefix(types.ExprString(expression), "*")
	if strings.Contains(name, ".") {
		return name
	}
	packageName, _, _ := strings.Cut(ownerName, ".")
	return packageName + "." + name
}

// isDocument reports whether the type is view.Header or embeds it at any depth.
func (r schemaReader) isDocument(typeName string) bool {
	structType, isStruct := r.declarations[typeName].(*ast.StructType)
	return typeName == "view.Header" || isStruct && slices.ContainsFunc(structType.Fields.List, func(field *ast.Field) bool {
		return len(field.Names) == 0 && r.isDocument(qualifyName(typeName, field.Type))
	})
}

// addFields adds the serialized fields of structType, which is declared in ownerName, with prefix.
func (r schemaReader) addFields(fields jsonFields, prefix, ownerName string, structType *ast.StructType) {
	for _, field := range structType.Fields.List {
		var tag string
		if field.Tag != nil {
			tag = reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json")
		}
		name, options, _ := strings.Cut(tag, ",")
		switch {
		case name == "-", len(field.Names) > 0 && !field.Names[0].IsExported():
		case name == "" && len(field.Names) > 0:
			r.t.Errorf("%s.%s has no json tag", ownerName, field.Names[0])
		case name == "":
			r.describeType(fields, prefix, ownerName, field.Type)
		default:
			description := r.describeType(fields, prefix+name+".", ownerName, field.Type)
			if strings.Contains(options, "omit") {
				description = strings.TrimSuffix(description, " or null") + ", optional"
			}
			fields[prefix+name] = description
		}
	}
}

var scalarDescriptions = map[string]string{"string": "string", "bool": "boolean", "int": "integer", "int64": "integer", "time.Time": "time"}

// describeType returns the manual's name for a type, and adds the type's own fields with prefix.
func (r schemaReader) describeType(fields jsonFields, prefix, ownerName string, expression ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.StarExpr:
		return r.describeType(fields, prefix, ownerName, expression.X) + " or null"
	case *ast.ArrayType:
		return "list of " + r.describeType(fields, strings.TrimSuffix(prefix, ".")+"[].", ownerName, expression.Elt) + "s"
	case *ast.StructType:
		r.addFields(fields, prefix, ownerName, expression)
		return "object"
	}
	if description := scalarDescriptions[types.ExprString(expression)]; description != "" {
		return description
	}
	typeName := qualifyName(ownerName, expression)
	if r.sections[typeName] != nil {
		return "object"
	}
	if r.declarations[typeName] == nil {
		r.t.Fatalf("%s uses type %s, which describeType does not support", ownerName, types.ExprString(expression))
	}
	return r.describeType(fields, prefix, typeName, r.declarations[typeName])
}

func TestJSONManualMatchesDocumentTypes(t *testing.T) {
	t.Parallel()
	reader := schemaReader{t: t, declarations: parseTypeDeclarations(t), sections: readDocumentedFields(t)}
	if reader.declarations["view.Header"] == nil {
		t.Fatal("found no declaration of view.Header")
	}
	for typeName := range reader.declarations {
		if reader.isDocument(typeName) && reader.sections[typeName] == nil {
			t.Errorf("docs/json.md has no section with the marker <!-- %s -->", typeName)
		}
	}
	for typeName, documented := range reader.sections {
		structType, isStruct := reader.declarations[typeName].(*ast.StructType)
		if !isStruct {
			t.Errorf("docs/json.md describes %s, which is not a struct type", typeName)
			continue
		}
		declared := jsonFields{}
		reader.addFields(declared, "", typeName, structType)
		if diff := cmp.Diff(declared, documented); diff != "" {
			t.Errorf("fields of %s (-declared +documented):\n%s", typeName, diff)
		}
	}
}
