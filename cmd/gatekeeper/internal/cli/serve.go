package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/server"
)

// Secrets have no flags, because other users of a machine can read its command lines.
const (
	secretVariable = "GATEKEEPER_WEBHOOK_SECRET"
	keyVariable    = "GATEKEEPER_PRIVATE_KEY"
)

// jobCommandName is the subcommand of serve that the server starts for each job.
const jobCommandName = "job"

type serveFlags struct {
	listenAddress, appID, keyFile, signingKeyFile string
	endpoints                                     github.Endpoints
	workerCount, jobMegabytes                     int
	jobTimeout                                    time.Duration
}

func newServeCommand() *cobra.Command {
	var options serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run as a GitHub App",
		Long: "Handles webhooks at /webhook and health checks at /healthz, and logs JSON to standard error.\n" +
			"The webhook secret is read from " + secretVariable + ", and the App's key from --private-key-file or " + keyVariable + ".",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.runServer(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&options.listenAddress, "listen", ":8080", "`address` to listen on")
	flags.StringVar(&options.appID, "app-id", "", "the App's `ID` (default $GATEKEEPER_APP_ID)")
	flags.StringVar(&options.keyFile, "private-key-file", "", "`file` that contains the App's private key")
	flags.StringVar(&options.signingKeyFile, "key-file", "", "`file` from keygen that signs the ledger; the App never decrypts a table")
	flags.StringVar(&options.endpoints.Server, "server-url", "", "`URL` of a GitHub instance other than github.com (default $GITHUB_SERVER_URL)")
	flags.StringVar(&options.endpoints.API, "api-url", "", "`URL` of its REST API, if not /api/v3 (default $GITHUB_API_URL)")
	flags.IntVar(&options.workerCount, "workers", 4, "number of pull requests to evaluate concurrently")
	flags.IntVar(&options.jobMegabytes, "job-memory", 4096, "memory limit of one job, in `MB`")
	flags.DurationVar(&options.jobTimeout, "job-timeout", server.MaxJobTimeout, "timeout of one job, such as 10m")
	cmd.AddCommand(&cobra.Command{
		Use: jobCommandName, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return server.RunJob(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}

func (f serveFlags) runServer(cmd *cobra.Command) error {
	secret, key := os.Getenv(secretVariable), []byte(os.Getenv(keyVariable))
	if f.keyFile != "" {
		var err error
		if key, err = os.ReadFile(f.keyFile); err != nil {
			return usageError{err}
		}
	}
	appID := cmp.Or(f.appID, os.Getenv("GATEKEEPER_APP_ID"))
	switch {
	case secret == "":
		return newUsageError("set %s: without a secret, anyone could send events", secretVariable)
	case appID == "":
		return newUsageError("set the App's ID with --app-id or GATEKEEPER_APP_ID")
	case len(key) == 0:
		return newUsageError("set the App's private key with --private-key-file or %s", keyVariable)
	case f.workerCount < 1:
		return newUsageError("--workers must be at least 1, got %d", f.workerCount)
	case f.jobMegabytes < 1 || f.jobMegabytes > 1<<30:
		return newUsageError("--job-memory must be a number of MB from 1 to %d, got %d", 1<<30, f.jobMegabytes)
	case f.jobTimeout <= 0 || f.jobTimeout > server.MaxJobTimeout:
		return newUsageError("--job-timeout must be positive and at most %v, got %v", server.MaxJobTimeout, f.jobTimeout)
	}
	signingKey, _, err := readKeyText(f.signingKeyFile)
	if err != nil {
		return err
	}
	endpoints := github.Endpoints{Server: cmp.Or(f.endpoints.Server, os.Getenv("GITHUB_SERVER_URL")), API: cmp.Or(f.endpoints.API, os.Getenv("GITHUB_API_URL"))}
	app, err := github.NewApp(cmd.Context(), endpoints, appID, key)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.listenAddress)
	if err != nil {
		return err
	}
	temporaryDirectory, err := server.ResetTemporaryDirectory(endpoints.Server, appID)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer os.RemoveAll(temporaryDirectory)
	jobs := server.JobOptions{
		Arguments: []string{cmd.Name(), jobCommandName}, SecretVariables: []string{secretVariable, keyVariable},
		SigningKey: signingKey, MaxMemoryBytes: int64(f.jobMegabytes) << 20, Timeout: f.jobTimeout,
	}
	webhookServer := &server.Server{App: app, Jobs: jobs, WebhookSecret: []byte(secret), WorkerCount: f.workerCount, Log: slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))}
	return webhookServer.Serve(cmd.Context(), listener)
}
