// Benchmarks runs wtjanitor beside its peers, as whole processes, on corpora that
// it generates. It checks that each did the work, and prints a table.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"wtjanitor/benchmarks/corpus"
	"wtjanitor/internal/disk"

	"github.com/spf13/cobra"
)

type options struct {
	baseline                   string
	dir, repo, installScript   string
	corpora, filesystems, jobs []string
	peers                      []string
	runCount                   int
	quick, cold, json          bool
}

func main() {
	var o options
	command := &cobra.Command{
		Use: "benchmarks", Short: "Time wtjanitor beside its peers", Args: cobra.NoArgs, SilenceUsage: true,
		Example: "  go run ./benchmarks --quick\n  sudo go run ./benchmarks --corpus npm --fs xfs,btrfs --job dedupe --cold",
		RunE:    func(command *cobra.Command, _ []string) error { return o.runBenchmarks(command.Context()) },
	}
	flags := command.Flags()
	flags.StringVar(&o.dir, "dir", "", "keep the corpora in this directory for the next run, instead of a temporary one")
	flags.StringVar(&o.repo, "repo", "", "use a clone of this repository as the corpus")
	flags.StringVar(&o.installScript, "install", "", "with --repo, run this shell command in each checkout, such as 'npm ci'")
	flags.StringVar(&o.baseline, "baseline", "", "also run each job with this other wtjanitor binary")
	flags.StringSliceVar(&o.corpora, "corpus", nil, "corpora to use (default all): tiny, npm, pnpm, cargo, fleet, source, many, 240k, 2400k")
	flags.StringSliceVar(&o.filesystems, "fs", nil,
		"ext4, xfs and btrfs are loop images and need root; here is the directory's own (default all available)")
	flags.StringSliceVar(&o.jobs, "job", nil, "jobs to run (default all)")
	flags.StringSliceVar(&o.peers, "peer", nil, "peers to run (default all); none runs wtjanitor alone")
	flags.IntVar(&o.runCount, "runs", 3, "runs of each destructive job; quick jobs get up to three times as many")
	flags.BoolVar(&o.cold, "cold", false, "empty the page cache before each run; needs root")
	flags.BoolVar(&o.quick, "quick", false, "check every job once on the tiny corpus, without root")
	flags.BoolVar(&o.json, "json", false, "print JSON instead of Markdown")
	command.AddCommand(newBareCommand())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := command.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func (o *options) runBenchmarks(ctx context.Context) (err error) {
	if o.quick {
		o.corpora = []string{"tiny"}
		o.filesystems = []string{hostFilesystem}
		o.runCount = 1
	}
	if o.filesystems == nil {
		o.filesystems = []string{"ext4", "xfs", "btrfs"}
		if os.Geteuid() != 0 {
			o.filesystems = []string{hostFilesystem}
		}
	}
	recipes, err := o.selectRecipes()
	if err != nil {
		return err
	}
	if o.dir == "" {
		o.dir, err = os.MkdirTemp("", "wtjanitor-benchmarks")
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, removeTree(o.dir)) }()
	}
	o.dir, err = filepath.Abs(o.dir)
	if err != nil {
		return err
	}
	err = runProgram(ctx, "go", "build", "-o", o.dir+"/bin/", "wtjanitor/cmd/wtjanitor", "wtjanitor/benchmarks")
	if err != nil {
		return err
	}
	if err := o.linkBaseline(); err != nil {
		return err
	}
	var rows []row
	for _, recipe := range recipes {
		newRows, recipeErr := o.runCorpus(ctx, recipe)
		rows = append(rows, newRows...)
		err = errors.Join(err, recipeErr)
	}
	return errors.Join(err, printRows(os.Stdout, rows, o.json))
}

func (o *options) linkBaseline() error {
	if o.baseline == "" {
		return nil
	}
	link := filepath.Join(o.dir, "bin", baselineProgram)
	return errors.Join(removeTree(link), os.Symlink(disk.ResolvePath(o.baseline), link))
}

func (o *options) selectRecipes() ([]corpus.Recipe, error) {
	for _, name := range o.jobs {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.name == name }) {
			return nil, fmt.Errorf("unknown job %q", name)
		}
	}
	if o.installScript != "" && o.repo == "" {
		return nil, errors.New("--install requires --repo")
	}
	if o.repo != "" {
		path, err := filepath.Abs(o.repo)
		return []corpus.Recipe{corpus.NewCloneRecipe(path, o.installScript)}, err
	}
	recipes := slices.DeleteFunc(slices.Clone(corpus.Recipes), func(r corpus.Recipe) bool { return !isSelected(o.corpora, r.Name) })
	if len(recipes) < len(o.corpora) {
		return nil, fmt.Errorf("unknown corpus among %q", o.corpora)
	}
	return recipes, nil
}

// isSelected reports whether name is in names. A nil list selects everything.
func isSelected(names []string, name string) bool {
	return names == nil || slices.Contains(names, name)
}

func (o *options) runCorpus(ctx context.Context, recipe corpus.Recipe) (rows []row, err error) {
	if requirement := recipe.FindMissingRequirement(); requirement != "" {
		return []row{{Corpus: recipe.Name, Tool: requirement, IsMissing: true}}, nil
	}
	builtDir := filepath.Join(o.dir, "corpora", recipe.Name)
	logProgress("building %s: %s", recipe.Name, recipe.Description)
	if err := recipe.Build(ctx, builtDir); err != nil {
		return nil, err
	}
	for _, filesystem := range o.filesystems {
		env := &environment{workDir: o.dir, builtCorpusDir: builtDir, corpus: recipe.Name, filesystem: filesystem}
		openErr := env.open(ctx)
		for _, j := range jobs {
			if openErr == nil && ctx.Err() == nil && isSelected(o.jobs, j.name) {
				newRows, jobErr := o.runJob(ctx, env, j)
				rows = append(rows, newRows...)
				err = errors.Join(err, jobErr)
			}
		}
		err = errors.Join(err, openErr, env.close())
	}
	return rows, err
}

func logProgress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
