package seal

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

const (
	// derivationInfo separates the signing key from every other use of the identity.
	derivationInfo = "gatekeeper ledger signing key v1"
	// namespace is the one that git uses for commit signatures.
	namespace = "git"
)

// Signer signs commits in git's SSH format.
type Signer struct{ signer ssh.Signer }

// ListSigners derives one Ed25519 signer from each identity of k, with HKDF-SHA256. k may be nil.
func (k *Key) ListSigners() (signers []*Signer, err error) {
	if k == nil {
		return nil, nil
	}
	for _, identity := range k.identities {
		secret, ok := identity.(fmt.Stringer)
		if !ok {
			continue
		}
		seed, err := hkdf.Key(sha256.New, []byte(secret.String()), nil, derivationInfo, ed25519.SeedSize)
		if err != nil {
			return nil, err
		}
		signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(seed))
		if err != nil {
			return nil, err
		}
		signers = append(signers, &Signer{signer})
	}
	return signers, nil
}

// PublicKey returns the signer's key as a line of an authorized_keys file.
func (s *Signer) PublicKey() string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(s.signer.PublicKey())))
}

// Sign returns the armored signature of payload.
func (s *Signer) Sign(payload []byte) ([]byte, error) {
	signature, err := sshsig.Sign(bytes.NewReader(payload), s.signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, err
	}
	return sshsig.Armor(signature), nil
}

// PublicKeys lists the signers whose signatures are accepted, as lines of an authorized_keys file.
type PublicKeys []string

// ValidatePublicKey returns an error unless line is an SSH public key.
func ValidatePublicKey(line string) error {
	_, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)) //nolint:dogsled // Only the error is needed.
	return err
}

// Contains reports whether signer's key is in keys.
func (keys PublicKeys) Contains(signer *Signer) bool { return keys.contains(signer.signer.PublicKey()) }

func (keys PublicKeys) contains(key ssh.PublicKey) bool {
	return slices.ContainsFunc(keys, func(line string) bool {
		listedPublicKey, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)) //nolint:dogsled // Comments and options are ignored.
		return err == nil && bytes.Equal(listedPublicKey.Marshal(), key.Marshal())
	})
}

// Verify reports whether armored is a signature of payload by one of keys.
func (keys PublicKeys) Verify(payload, armored []byte) bool {
	signature, err := sshsig.Unarmor(armored)
	return err == nil && keys.contains(signature.PublicKey) &&
		sshsig.Verify(bytes.NewReader(payload), signature, signature.PublicKey, signature.HashAlgorithm, namespace) == nil
}
