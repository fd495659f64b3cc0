package seal

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const plaintext = "id,y\n1,0\n2,1\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAgeProgramReadsAndWritesSealedFiles(t *testing.T) {
	if _, err := exec.LookPath("age"); err != nil {
		t.Skip("the age program is not installed")
	}
	secret, keyPath := must(GenerateKey()), filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(keyPath, []byte(secret), 0o600); err != nil {
		t.Fatal(err)
	}
	runAge := func(stdin []byte, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), "age", args...)
		cmd.Stdin = bytes.NewReader(stdin)
		return must(cmd.Output())
	}
	key := must(ParseKey(secret))
	if actual := runAge(must(Encrypt([]byte(plaintext), key.Recipient())), "--decrypt", "--identity", keyPath); string(actual) != plaintext {
		t.Errorf("age decrypted %q, expected %q", actual, plaintext)
	}
	for _, format := range []string{"--encrypt", "--armor"} {
		if actual, err := key.Decrypt(runAge([]byte(plaintext), format, "--recipient", key.Recipient())); string(actual) != plaintext {
			t.Errorf("%s: Decrypt = %q, %v; expected %q", format, actual, err, plaintext)
		}
	}
}

func TestConcatenatedKeysDecryptAndSignForBoth(t *testing.T) {
	oldSecret, newSecret := must(GenerateKey()), must(GenerateKey())
	oldKey, both := must(ParseKey(oldSecret)), must(ParseKey(strings.ReplaceAll(newSecret+oldSecret, "\n", "\r\n")))
	ciphertext := must(Encrypt([]byte(plaintext), oldKey.Recipient()))
	if actual, err := both.Decrypt(ciphertext); string(actual) != plaintext {
		t.Errorf("Decrypt = %q, %v; expected %q", actual, err, plaintext)
	}
	if actual, err := both.Decrypt(ciphertext[:len(ciphertext)-1]); err == nil {
		t.Errorf("Decrypt of a truncated file = %q, expected an error", actual)
	}
	acceptedPublicKeys, signers := PublicKeys{must(oldKey.ListSigners())[0].PublicKey()}, must(both.ListSigners())
	for i, signer := range signers {
		signature := must(signer.Sign([]byte("commit")))
		if expected := i == 1; acceptedPublicKeys.Verify([]byte("commit"), signature) != expected || acceptedPublicKeys.Verify([]byte("other"), signature) {
			t.Errorf("signer %d: expected validity %t, and only for the signed payload", i, expected)
		}
	}
}

func TestSecretIsNeverFormatted(t *testing.T) {
	secret := must(GenerateKey())
	_, err := ParseKey(secret[:len(secret)-3])
	if text := fmt.Sprintf("%v %+[1]v %#[1]v %v", must(ParseKey(secret)), err); err == nil || strings.Contains(text, "AGE-SECRET") || strings.Contains(text, "secretKey") {
		t.Errorf("the formatted key and error are %q, expected no part of the secret", text)
	}
}
