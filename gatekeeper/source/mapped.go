package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/edsrzf/mmap-go"
)

// Map memory-maps a file of the given size, read-only, until the directory is closed.
func (d *Directory) Map(ctx context.Context, path string, size int64) ([]byte, error) {
	d = d.selectDirectory(path)
	file, _, err := d.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := d.mapped.add(path, file.(*os.File))
	if err == nil && int64(len(content)) != size {
		err = errors.New("the file changed while it was being read")
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return content, nil
}

// mappings has a directory's mapped files, by path.
type mappings struct {
	mutex sync.Mutex
	files map[string]mmap.MMap
}

func (m *mappings) get(path string) ([]byte, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	content, ok := m.files[path]
	return content, ok
}

func (m *mappings) add(path string, file *os.File) ([]byte, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.files[path] == nil {
		content, err := mmap.Map(file, mmap.RDONLY, 0)
		if err != nil {
			return nil, err
		}
		if m.files == nil {
			m.files = map[string]mmap.MMap{}
		}
		m.files[path] = content
	}
	return m.files[path], nil
}

func (m *mappings) close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var errs []error
	for _, content := range m.files {
		errs = append(errs, content.Unmap())
	}
	m.files = nil
	return errors.Join(errs...)
}
