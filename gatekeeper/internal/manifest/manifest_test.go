package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

// The output of sha256sum for each content.
const (
	digestABC   = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" // abc
	digestEmpty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" // the empty file
	digestCRLF  = "8e4621379786ef42a4fec155cd525c291dd7db3c1fde3478522f4f61c03fd1bd" // a, CR, LF
)

var expandDigests = strings.NewReplacer("$ABC", digestABC, "$UPPER", strings.ToUpper(digestABC), "$NONE", digestEmpty, "$CRLF", digestCRLF,
	"$SHORT", digestABC[1:], "$TYPO", "g"+digestABC[1:], "$COMMIT", digestABC[:40]).Replace

func verifyDocument(t testing.TB, name, content string) (report.CheckCounts, []report.Finding) {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "data"), 0o700),
		os.WriteFile(filepath.Join(dir, "data", "big.bin"), []byte("abc"), 0o600),
		os.WriteFile(filepath.Join(dir, "data", "root.txt"), nil, 0o600),
		os.WriteFile(filepath.Join(dir, "outside.txt"), []byte("abc"), 0o600)); err != nil {
		t.Fatal(err)
	}
	data, err := source.OpenDirectory(filepath.Join(dir, "data"))
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	files := map[string]string{
		"runs/a/x.csv": "abc", "x.csv": "", "root.txt": "abc", "src/model.py": "abc", "lf.txt": "a\n", "odd\\ (1)\n.txt": "abc",
		"weights.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:" + digestABC + "\nsize 3\n",
	}
	maps.Copy(files, map[string]string{"runs/a/" + name: expandDigests(content)})
	snapshot := sourcetest.NewSnapshot(files)
	counts, findings, err := VerifyPins(t.Context(), snapshot, NewResolveFunc(source.Sources{Head: source.Layers{Git: snapshot, Data: data}, Policy: source.Local}), []Document{{Path: "runs/a/" + name, RequiresPins: name != "run.json"}})
	if err != nil {
		t.Fatal(err)
	}
	return counts, findings
}

func TestVerifyAcceptsMatchingPins(t *testing.T) {
	for _, test := range []struct {
		name, content string
		pinCount      int
	}{
		{"m.json", `{"a": [{"b": {"path": "x.csv", "sha256": "$ABC", "size": 3}}], "loss": NaN}`, 1},
		{"m.json", `[{"path": "../../x.csv", "sha256": "$NONE", "size": null}, {"path": "root.txt", "digest": "sha256:$ABC"}]`, 2},
		{"m.json", `{"src/model.py": "$UPPER", "./x.csv": "sha256:$ABC", "src\\model.py": "$ABC", "version": "1"}`, 3},
		{"m.json", `{"weights.bin": {"sha256": "$ABC", "bytes": 3.0}, "big.bin": "$ABC"}`, 2},
		{"SHA256SUMS", "\ufeff# made by make\r\n$ABC  x.csv\r\n\r\n$UPPER *./src/model.py\r\n$ABC root.txt ", 3},
		{"SHA256SUMS", `\$ABC  odd\\ (1)\n.txt` + "\n" + `\SHA256 (odd\\ (1)\n.txt) = $ABC`, 2},
		{"SHA256SUMS", "SHA256 (x.csv) = $ABC\nSHA2-256(root.txt)= $ABC\nsha256:$ABC  big.bin\n", 3},
		{"run.json", `{"x.csv": "$ABC", "train.optimizer": "adam", "seed": 1}`, 1},
		{"run.json", `{"ids_sha256": "$NONE", "holdout": {"sha256": "$NONE"}, "org/model": "$COMMIT", "v1.2": "$NONE",
			"weights.sha256": "$NONE", "out": {"path": "gone.csv"}, "w/o": 0.5, "rates": {"a/b": "high"}}`, 0},
	} {
		if counts, findings := verifyDocument(t, test.name, test.content); counts != (report.CheckCounts{Checked: test.pinCount}) || findings != nil {
			t.Errorf("%s: counts = %+v and findings = %+v, expected %d checked", test.content, counts, findings, test.pinCount)
		}
	}
}

func TestVerifyReportsInvalidPins(t *testing.T) {
	const mismatch, missing = report.DigestMismatch, report.DigestMissing
	for _, test := range []struct {
		name, content string
		code          report.Code
		line          int
		message       string
	}{
		// The root's x.csv has this digest, but the file in the manifest's directory takes precedence.
		{"m.json", "{\"path\": \"x.csv\",\n\"sha256\": \"$NONE\"}", mismatch, 2, `"runs/a/x.csv" is pinned as $NONE, but its SHA-256 is $ABC. Restore`},
		{"m.json", `{"root.txt": "$NONE"}`, mismatch, 1, "its SHA-256 is $ABC"},
		{"m.json", `{"weights.bin": "$NONE"}`, mismatch, 1, "its SHA-256 is $ABC"},
		{"m.json", `{"lf.txt": "$CRLF"}`, mismatch, 1, "a copy with CRLF"},
		{"m.json", `{"path": "x.csv", "sha256": "$ABC", "size": 4}`, mismatch, 1, "is 3 bytes, not 4"},
		{"m.json", `{"path": "x.csv", "sha256": "$ABC", "size": 3.5}`, mismatch, 1, "not a non-negative integer"},
		{"m.json", `{"path": "x.csv", "sha256": "$ABC", "size": -1}`, mismatch, 1, "not a non-negative integer"},
		{"m.json", `{"x.csv": "$ABC", "root.txt": "TODO", "version": 1}`, mismatch, 1, `digest of "root.txt" is not 64`},
		{"run.json", `{"path": "x.csv", "sha256": null}`, mismatch, 1, "not 64"},
		{"run.json", `{"x.csv": "$SHORT", "seed": 1}`, mismatch, 1, "not 64"},
		{"run.json", `{"x.csv": "$TYPO"}`, mismatch, 1, "not 64"},
		{"run.json", `{"x.csv": "$ABC", "root.txt": ""}`, mismatch, 1, "not 64"},
		{"run.json", `{"input_sha256": {"x.csv": "abc123"}}`, mismatch, 1, "not 64"},
		{"run.json", `{"gone.csv": "$ABC"}`, missing, 1, "is pinned, but was not found"},
		{"SHA256SUMS", "$ABC  x.csv\n$SHORT  root.txt", mismatch, 2, "not 64"},
		{"SHA256SUMS", "$ABC  x.csv\nMD5 (x.csv) = 90", mismatch, 2, "neither"},
		{"SHA256SUMS", "$NONE  SHA256SUMS", mismatch, 1, "its own digest"},
		{"SHA256SUMS", "$ABC  ../outside.txt", missing, 1, "is pinned, but was not found"},
		{"SHA256SUMS", "$ABC  ../../../outside.txt", missing, 1, "outside the repository"},
		{"SHA256SUMS", "$ABC  /root.txt", missing, 1, "outside the repository"},
		{"SHA256SUMS", "# nothing\n", missing, 0, "contains no pins"},
		{"m.json", `{"files": []}`, missing, 0, "contains no pins"},
		{"m.json", `{"x.csv": "$NONE", "x.csv": "$ABC"}`, report.DataInvalid, 0, `"x.csv"`},
		{"SHA256SUMS", strings.Repeat("x\n", maxPins+1), report.DataInvalid, 0, "limit of 500000 pins"},
	} {
		counts, findings := verifyDocument(t, test.name, test.content)
		if len(findings) != 1 || counts.Failed != min(test.line, 1) {
			t.Errorf("%.80s: counts = %+v and findings = %+v, expected one finding", test.content, counts, findings)
		} else if f := findings[0]; f.Code != test.code || f.Severity != report.Error || f.Path != "runs/a/"+test.name ||
			f.Line != test.line || !strings.Contains(f.Message, expandDigests(test.message)) {
			t.Errorf("%.80s: finding = %+v, expected %q at line %d", test.content, f, test.message, test.line)
		}
	}
}

func TestVerifyCapsListedFailures(t *testing.T) {
	counts, findings := verifyDocument(t, "SHA256SUMS", strings.Repeat("$ABC  gone\n", 250))
	if counts != (report.CheckCounts{Checked: 250, Failed: 250}) || len(findings) != maxListedFailures+1 {
		t.Errorf("counts = %+v with %d findings, expected 250 failures and a truncated list", counts, len(findings))
	}
}

// failingStore contains a manifest, and returns an I/O error for the pinned file.
type failingStore struct{ source.Store }

func (failingStore) Prefetch(context.Context, []string) error { return nil }

func (failingStore) Open(_ context.Context, id string) (io.ReadCloser, int64, error) {
	if id != "sums" {
		return nil, 0, io.ErrClosedPipe
	}
	content := fmt.Sprintf("%s  x", digestABC)
	return io.NopCloser(strings.NewReader(content)), int64(len(content)), nil
}

func TestVerifySeparatesIOErrorsFromFindings(t *testing.T) {
	for _, mode := range []uint32{0o100644, 0o120000} {
		files := source.New(failingStore{}, map[string]source.Entry{"SHA256SUMS": {ID: "sums"}, "x": {ID: "x", Mode: mode}})
		_, findings, err := VerifyPins(t.Context(), files, NewResolveFunc(source.Sources{Head: source.Layers{Git: files}}), []Document{{Path: "SHA256SUMS", RequiresPins: true}})
		if isSymlink := mode == 0o120000; isSymlink != (len(findings) == 1) || isSymlink == errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("mode %o: findings = %+v and error = %v, expected a finding for a link and an error otherwise", mode, findings, err)
		}
	}
}

// FuzzVerify checks that a manifest passes only if it contains the digest of each pinned file.
func FuzzVerify(f *testing.F) {
	for _, seed := range []string{"$ABC *x.csv\n", `\SHA256 (x.csv) = $ABC`, `{"x.csv": "$ABC", "a": [{"path": "x.csv", "sha256": "$ABC", "size": 3}]}`} {
		f.Add(expandDigests(seed))
	}
	f.Fuzz(func(t *testing.T, content string) {
		files := sourcetest.NewSnapshot(map[string]string{"SUMS": content, "x.csv": "abc"})
		counts, findings, err := VerifyPins(t.Context(), files, NewResolveFunc(source.Sources{Head: source.Layers{Git: files}}), []Document{{Path: "SUMS", RequiresPins: true}})
		if err != nil {
			t.Fatal(err)
		}
		escaped := strings.Contains(content, `\u`) || strings.Contains(content, "\x00")
		if len(findings) == 0 && (counts.Failed > 0 || counts.Checked == 0 || !escaped && strings.Count(strings.ToLower(content), digestABC) < counts.Checked) {
			t.Fatalf("the manifest passed with the counts %+v, expected a finding", counts)
		}
	})
}
