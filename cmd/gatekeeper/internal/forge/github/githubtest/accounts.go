package githubtest

import (
	"cmp"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json/v2"
	"encoding/pem"
	"net/http"
	"strings"
	"time"
)

// AppID is the ID of the App that InstallApp installs.
const AppID = "4242"

const (
	appSlug        = "gatekeeper-lab"
	installationID = 7
)

// AccountStore contains the accounts' roles and the identity of Token.
type AccountStore struct {
	*sharedState
	// login is the account that Token authenticates.
	login  string
	appKey *rsa.PublicKey
	roles  map[string]string
}

// SetRole sets the role of login, such as "write" or "maintain". The default is "read".
func (s *AccountStore) SetRole(login, role string) {
	defer s.lock()()
	s.roles[login] = role
}

func (s *AccountStore) handleGetPermission(_ http.ResponseWriter, r *http.Request) (int, any) {
	role := cmp.Or(s.roles[r.PathValue("username")], "read")
	permission := cmp.Or(map[string]string{"maintain": "write", "triage": "read"}[role], role)
	return http.StatusOK, object{"permission": permission, "role_name": role}
}

func (s *AccountStore) isAuthenticated(r *http.Request) bool {
	credential, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if strings.HasPrefix(r.URL.Path, apiPrefix+"/app") {
		return s.isValidAppToken(credential)
	}
	return credential == Token
}

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

func renderUser(login string) object {
	if isBot(login) {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

func renderRepository() object {
	return object{"id": 1, "name": Name, "full_name": Owner + "/" + Name, "owner": renderUser(Owner), "default_branch": DefaultBranch}
}

func handleGetRepository(http.ResponseWriter, *http.Request) (int, any) {
	return http.StatusOK, renderRepository()
}

// InstallApp turns Token into an App's installation token, and returns the App's PEM-encoded private key.
func (s *AccountStore) InstallApp() []byte {
	key, err := rsa.GenerateKey(nil, 2048)
	if err != nil {
		s.t.Fatal(err)
	}
	defer s.lock()()
	s.appKey, s.login = &key.PublicKey, appSlug+"[bot]"
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}

// isValidAppToken verifies a JWT without the library that the client signs it with.
func (s *AccountStore) isValidAppToken(token string) bool {
	segments := strings.Split(token, ".")
	if s.appKey == nil || len(segments) != 3 {
		return false
	}
	decodeSegment := func(segment string) []byte {
		data, _ := base64.RawURLEncoding.DecodeString(segment) // invalid base64 fails the verification below
		return data
	}
	var claims struct {
		Algorithm string `json:"alg"`
		Issuer    string `json:"iss"`
		IssuedAt  int64  `json:"iat"`
		ExpiresAt int64  `json:"exp"`
	}
	digest, currentTime := sha256.Sum256([]byte(segments[0]+"."+segments[1])), time.Now().Unix()
	return rsa.VerifyPKCS1v15(s.appKey, crypto.SHA256, digest[:], decodeSegment(segments[2])) == nil &&
		json.Unmarshal(decodeSegment(segments[0]), &claims) == nil && json.Unmarshal(decodeSegment(segments[1]), &claims) == nil &&
		claims.Algorithm == "RS256" && claims.Issuer == AppID &&
		claims.IssuedAt <= currentTime && currentTime < claims.ExpiresAt && claims.ExpiresAt <= currentTime+600
}

func handleGetApp(http.ResponseWriter, *http.Request) (int, any) {
	return http.StatusOK, object{"slug": appSlug}
}

func handleListInstallations(http.ResponseWriter, *http.Request) (int, any) {
	return http.StatusOK, []object{{"id": installationID}}
}

func handleCreateToken(_ http.ResponseWriter, r *http.Request) (int, any) {
	if getIntParameter(r, "installation_id") != installationID {
		return newNotFoundResponse()
	}
	return http.StatusCreated, object{"token": Token, "expires_at": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)}
}

func handleListRepositories(http.ResponseWriter, *http.Request) (int, any) {
	return http.StatusOK, object{"total_count": 1, "repositories": []object{renderRepository()}}
}
