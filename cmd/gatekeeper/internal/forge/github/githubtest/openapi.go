package githubtest

import (
	"bytes"
	"encoding/json/v2"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

const apiPrefix = "/api/v3"

// packageDirectory is the directory of the package under test, read before any test changes it.
var packageDirectory, _ = os.Getwd()

var loadDescription = sync.OnceValues(func() (*openapi3.T, error) {
	moduleRoot := packageDirectory[:strings.LastIndex(packageDirectory, filepath.FromSlash("/cmd/gatekeeper"))]
	return openapi3.NewLoader().LoadFromFile(filepath.Join(moduleRoot, "testdata/github/openapi.json"))
})

// apiHandler returns a status and the relevant fields of the response. It is called with the mutex locked.
type apiHandler func(w http.ResponseWriter, r *http.Request) (status int, responseValue any)

// apiRouter validates REST requests and responses against the OpenAPI description.
type apiRouter struct {
	*sharedState
	accounts *AccountStore
}

// registerRoutes adds only the routes in the OpenAPI description to mux, so any other request fails.
func (a *apiRouter) registerRoutes(mux *http.ServeMux, handlers map[string]apiHandler) {
	spec, err := loadDescription()
	if err != nil {
		a.t.Fatal(err)
	}
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			route := &routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: operation}
			mux.HandleFunc(method+" "+apiPrefix+path, func(w http.ResponseWriter, r *http.Request) {
				input := a.validateRequest(route, r)
				a.serveOperation(operation.OperationID, w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					a.writeResponse(w, r, input, handlers[operation.OperationID])
				}))
			})
		}
	}
}

func (a *apiRouter) validateRequest(route *routers.Route, r *http.Request) *openapi3filter.RequestValidationInput {
	input := &openapi3filter.RequestValidationInput{
		Request: r, Route: route, PathParams: map[string]string{},
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	for _, parameter := range route.Operation.Parameters {
		if parameter.Value.In == openapi3.ParameterInPath {
			input.PathParams[parameter.Value.Name] = r.PathValue(parameter.Value.Name)
		}
	}
	if err := openapi3filter.ValidateRequest(r.Context(), input); err != nil && r.Context().Err() == nil {
		a.t.Errorf("invalid request for %s: %.500s", route.Operation.OperationID, err)
	}
	return input
}

func (a *apiRouter) writeResponse(w http.ResponseWriter, r *http.Request, input *openapi3filter.RequestValidationInput, handler apiHandler) {
	defer a.lock()()
	if !a.accounts.isAuthenticated(r) {
		WriteError(w, http.StatusUnauthorized, "Bad credentials")
		return
	}
	if r.PathValue("owner") != "" && (r.PathValue("owner") != Owner || r.PathValue("repo") != Name) {
		WriteError(w, http.StatusNotFound, "Not Found")
		return
	}
	status, responseValue := handler(w, r)
	operation := input.Route.Operation
	if response := operation.Responses.Status(status); response != nil && responseValue != nil {
		responseValue = fillRequiredFields(response.Value.Content.Get("application/json").Schema.Value, responseValue)
	}
	body, err := json.Marshal(responseValue)
	if err == nil {
		err = openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Status: status,
			Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body)),
		})
	}
	if err != nil {
		a.t.Errorf("invalid response for %s: %.500s", operation.OperationID, err)
	}
	writeJSON(w, status, responseValue)
}

// fillRequiredFields recursively adds to value a placeholder for each missing field that schema requires.
func fillRequiredFields(schema *openapi3.Schema, value any) any {
	for _, part := range schema.AllOf {
		value = fillRequiredFields(part.Value, value)
	}
	switch typedValue := value.(type) {
	case []object:
		items := []any{}
		for _, item := range typedValue {
			items = append(items, fillRequiredFields(schema.Items.Value, item))
		}
		return items
	case object:
		filled := maps.Clone(typedValue)
		for name, field := range typedValue {
			if property := schema.Properties[name]; property != nil {
				filled[name] = fillRequiredFields(property.Value, field)
			}
		}
		for _, name := range schema.Required {
			if _, ok := filled[name]; !ok {
				filled[name] = newPlaceholder(schema.Properties[name].Value)
			}
		}
		return filled
	}
	return value
}

func newPlaceholder(schema *openapi3.Schema) any {
	switch {
	case schema.Nullable:
		return nil
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case len(schema.OneOf) > 0:
		return newPlaceholder(schema.OneOf[0].Value)
	case schema.Format == "date-time":
		return "2027-01-01T00:00:00Z"
	case schema.Type.Is("string"):
		return "urn:placeholder"
	case schema.Type.Is("integer"), schema.Type.Is("number"):
		return 0
	case schema.Type.Is("boolean"):
		return false
	case schema.Type.Is("array"):
		return []any{}
	}
	return fillRequiredFields(schema, object{})
}
