//go:build unix

package cli

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/bot/bottest"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github/githubtest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/git/gittest"
)

type countingWriter struct {
	http.ResponseWriter
	sentBytes *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.sentBytes.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

// BenchmarkVerdict measures the latency of a verdict on one run, from the event to the comment. Its
// baseline is a clone of the same history, which a job with a checkout would need first.
func BenchmarkVerdict(b *testing.B) {
	for _, megabytes := range []int{1, 1000} {
		fixture, generator, weights := bottest.New(b), rand.NewChaCha8([32]byte{}), make([]byte, 1<<20)
		fixture.Repo.RunGit("config", "core.compression", "0")
		for range megabytes {
			_, _ = generator.Read(weights) // it never fails
			fixture.Repo.Commit("Train", gittest.Files{"weights.bin": string(weights)})
		}
		fixture.Repo.RunGit("repack", "-adq", "--window=0")
		startTime := time.Now()
		fixture.Repo.RunGit("clone", "--quiet", strings.Replace(fixture.ServerURL, "//", "//x-access-token:"+githubtest.Token+"@", 1)+"/lab/model.git", b.TempDir())
		cloneDuration := time.Since(startTime)

		var sentBytes, fetchCount atomic.Int64
		fixture.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
			if operation == githubtest.GitFetch && r.Method == http.MethodGet {
				fetchCount.Add(1)
			}
			next.ServeHTTP(countingWriter{w, &sentBytes}, r)
		})
		runBenchmark := func(name string, handleEvent func(githubtest.Event)) {
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				sentBytes.Store(0)
				fetchCount.Store(0)
				for b.Loop() {
					b.StopTimer()
					pullNumber, head := fixture.OpenPull("topic", bottest.NewRunFiles(fmt.Sprint(rand.Int()), 0.25))
					event := fixture.Events.NewPullEvent(pullNumber, "opened")
					b.StartTimer()
					handleEvent(event)
					fixture.AssertConclusion(head, "success")
					fixture.Pulls.Update(pullNumber, func(p *githubtest.Pull) { p.IsClosed = true })
				}
				b.ReportMetric(float64(sentBytes.Load())/1e3/float64(b.N), "kB/op")
				b.ReportMetric(float64(fetchCount.Load())/float64(b.N), "fetches/op")
				b.ReportMetric(cloneDuration.Seconds()/b.Elapsed().Seconds()*float64(b.N), "x-clone")
			})
		}
		runBenchmark("action", func(event githubtest.Event) { runAction(b, fixture, event) })
		server := startApp(b, fixture, fixture.Accounts.InstallApp())
		server.waitUntilIdle(b)
		runBenchmark("serve", func(event githubtest.Event) {
			fixture.Events.DeliverWebhook(server.url+"/webhook", webhookSecret, event)
			server.waitUntilIdle(b)
		})
	}
}
