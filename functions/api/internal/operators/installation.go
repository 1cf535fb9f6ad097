package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

// sweptSample is how many stacks are looked at to tell whether the sweep runs.
const sweptSample = 20

func (c call) describeInstallation(ctx context.Context, _ operator.Empty) (operator.DescribeInstallationResult, error) {
	result := operator.DescribeInstallationResult{Region: c.Region, Account: c.Account, Queues: []operator.Queue{}}
	note := func(name string, err error) {
		check := operator.Check{Name: name}
		if err != nil {
			check.Problem = fmt.Sprintf("%.1000s", err)
		}
		result.Checks = append(result.Checks, check)
	}
	stacks, _, err := c.DB.StackIDs(ctx, records.Page{Limit: sweptSample})
	if err == nil {
		result.Backups, err = c.describeBackups(ctx)
	}
	note("store", cmp.Or(err, c.DB.Whole(ctx)))
	_, err = c.DB.HasBlob(ctx, records.CookbooksKey(records.Digest(nil)))
	note("blobs", err)
	note("key", c.tryKey(ctx))
	if len(stacks) > 0 {
		note("sweep", c.swept(ctx, stacks))
	}
	release, err := c.DB.CurrentReleaseID(ctx)
	if err == nil && release == "" {
		err = errors.New("no agent is published, so `muster token install` cannot work")
	}
	note("agent", err)
	for _, name := range slices.Sorted(maps.Keys(c.Backlogs)) {
		if waiting, dead, err := c.Backlogs[name].Depth(ctx); err != nil {
			note("queue "+name, err)
		} else {
			result.Queues = append(result.Queues, operator.Queue{Name: name, Waiting: waiting, DeadLetters: dead})
		}
	}
	return result, nil
}

func (c call) describeAccount(ctx context.Context, _ operator.Empty) (result operator.DescribeAccountResult, _ error) {
	if c.AWS == nil {
		return result, nil
	}
	return operator.DescribeAccountResult{
		OnAws: true, Domain: c.Domain,
		LambdaConcurrency: reading(ctx, c.AWS.Concurrency), UnusableVolumeKey: reading(ctx, c.AWS.UnusableVolumeKey), HasSpotRole: reading(ctx, c.AWS.HasSpotRole),
	}, nil
}

// reading gives each setting its share of the gateway's 30 s.
func reading[T any](ctx context.Context, read func(context.Context) (T, error)) operator.Reading[T] {
	ctx, cancel := context.WithTimeout(ctx, 7*time.Second)
	defer cancel()
	value, err := read(ctx)
	if err != nil {
		return operator.Reading[T]{Problem: fmt.Sprintf("%.1000s", err)}
	}
	return operator.Reading[T]{Value: value}
}

func (c call) tryKey(ctx context.Context) error {
	sealed, err := c.Secrets.Seal(ctx, "installation", []byte("check"))
	if err == nil {
		_, err = c.Secrets.Open(ctx, "installation", sealed)
	}
	return err
}

// swept fails if the sweep's hints have stopped reaching one of the stacks.
func (c call) swept(ctx context.Context, stackIDs []string) error {
	_, err := records.Each(stackIDs, func(id string) (none struct{}, _ error) {
		s, err := c.DB.Stack(ctx, id)
		if err != nil {
			return none, ports.UnlessMissing(err)
		}
		watch, err := c.DB.Watch(ctx, id)
		last := watch.SweptAt
		if last.IsZero() {
			last = s.CreatedAt
		}
		if ago := c.Now().Sub(last); err == nil && ago > 2*c.SweepInterval+time.Minute {
			err = fmt.Errorf("the stack %s has not been swept for %s, so no deadline passes there", s.Name, ago.Round(time.Second))
		}
		return none, err
	})
	return err
}
