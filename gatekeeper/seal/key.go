// Package seal encrypts tables with age, and signs ledger commits with a key derived from the same identity.
package seal

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Key is one or more age identities, or the file keys of unsealed tables. It never formats its secrets.
type Key struct{ identities []age.Identity }

// GenerateKey returns a new identity, in the file format of age-keygen.
func GenerateKey() (string, error) {
	identity, err := age.GenerateX25519Identity() //nolint:staticcheck // Every release of the age program reads this type.
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("# public key: %s\n%s\n", identity.Recipient(), identity), nil
}

// ParseKey parses the identities in text, one per line.
func ParseKey(text string) (*Key, error) {
	identities, err := age.ParseIdentities(strings.NewReader(strings.TrimSpace(text)))
	if err != nil {
		// err may quote a part of text.
		return nil, errors.New("the key is not an age identity; use the whole file that `gatekeeper keygen` wrote")
	}
	return &Key{identities}, nil
}

// WithFileKeys returns a key that also decrypts the files with the given hexadecimal file keys. k may be nil.
func (k *Key) WithFileKeys(fileKeys []string) *Key {
	if len(fileKeys) == 0 {
		return k
	}
	extendedKey := &Key{}
	if k != nil {
		extendedKey.identities = append(extendedKey.identities, k.identities...)
	}
	for _, text := range fileKeys {
		if fileKey, err := hex.DecodeString(text); err == nil {
			extendedKey.identities = append(extendedKey.identities, age.NewInjectedFileKeyIdentity(fileKey))
		}
	}
	return extendedKey
}

// Format implements fmt.Formatter.
func (k *Key) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, "(key)") }

// Recipient returns the public key of the first identity.
func (k *Key) Recipient() string {
	switch identity := k.identities[0].(type) {
	case *age.X25519Identity:
		return identity.Recipient().String()
	case *age.HybridIdentity:
		return identity.Recipient().String()
	}
	return ""
}

func parseRecipients(text string) ([]age.Recipient, error) {
	return age.ParseRecipients(strings.NewReader(text)) //nolint:staticcheck // The replacement rejects the type that GenerateKey writes.
}

// ValidateRecipient returns an error unless text is an age public key.
func ValidateRecipient(text string) error {
	_, err := parseRecipients(text)
	return err
}

// Encrypt encrypts plaintext to recipient.
func Encrypt(plaintext []byte, recipient string) ([]byte, error) {
	recipients, err := parseRecipients(recipient)
	if err != nil {
		return nil, err
	}
	ciphertext, err := age.EncryptReader(bytes.NewReader(plaintext), recipients...)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(ciphertext)
}

// ToDecrypter returns k as an interface, which is nil if k is.
func (k *Key) ToDecrypter() source.Decrypter {
	if k == nil {
		return nil
	}
	return k
}

// Decrypt decrypts a binary or armored age file in memory.
func (k *Key) Decrypt(ciphertext []byte) ([]byte, error) {
	fileKey, err := k.findFileKey(ciphertext)
	if err != nil {
		return nil, err
	}
	plaintext, err := age.Decrypt(removeArmor(ciphertext), age.NewInjectedFileKeyIdentity(fileKey))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plaintext)
}

// ExtractFileKey returns the hexadecimal key that decrypts ciphertext and no other file.
func (k *Key) ExtractFileKey(ciphertext []byte) (string, error) {
	fileKey, err := k.findFileKey(ciphertext)
	return hex.EncodeToString(fileKey), err
}

// findFileKey tries each identity separately, because age stops at the first file key that fails the header's MAC.
func (k *Key) findFileKey(ciphertext []byte) ([]byte, error) {
	header, err := age.ExtractHeader(removeArmor(ciphertext))
	if err != nil {
		return nil, errors.New("the file is not in the age format")
	}
	for _, identity := range k.identities {
		if fileKey, err := age.DecryptHeader(header, identity); err == nil {
			return fileKey, nil
		}
	}
	return nil, errors.New("the file was sealed for another key")
}

func removeArmor(ciphertext []byte) io.Reader {
	if bytes.HasPrefix(bytes.TrimSpace(ciphertext[:min(len(ciphertext), 1024)]), []byte(armor.Header)) {
		return armor.NewReader(bytes.NewReader(ciphertext))
	}
	return bytes.NewReader(ciphertext)
}
