package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	_ "modernc.org/sqlite" // the driver named "sqlite"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/runtime/blocking"
)

var errOverdrawn = errors.New("the account does not hold that much")

const (
	schema = `
		CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, account TEXT NOT NULL, amount INTEGER NOT NULL);
		CREATE INDEX IF NOT EXISTS entries_by_account ON entries (account)`
	insertEntry   = `INSERT INTO entries (account, amount) VALUES (?, ?)`
	selectBalance = `SELECT coalesce(sum(amount), 0) FROM entries WHERE account = ?`
)

func openDatabase(file string) (*sql.DB, error) {
	// SQLite has one writer at a time. A transaction waits for its turn as it begins.
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(file)+"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	if _, err := db.Exec(schema); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file, err), db.Close())
	}
	return db, nil
}

// deposit's key makes an account's writes happen in the order in which they came.
func (s *service) deposit(ctx context.Context, account string, amount int64) error {
	_, err := blocking.Call(ctx, s.store, func(ctx context.Context) (sql.Result, error) {
		return s.db.ExecContext(ctx, insertEntry, account, amount)
	}, blocking.Key(account), blocking.Label("deposit"))
	return err
}

// transfer holds one place, and so one connection, for all of its statements.
func (s *service) transfer(ctx context.Context, from, to string, amount int64) error {
	release, err := s.store.Acquire(ctx, blocking.Key(from), blocking.Label("transfer"))
	if err != nil {
		return err
	}
	defer release()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit

	var balance int64
	if err := tx.QueryRowContext(ctx, selectBalance, from).Scan(&balance); err != nil {
		return err
	}
	if balance < amount {
		return errOverdrawn
	}
	if _, err := tx.ExecContext(ctx, insertEntry, from, -amount); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, insertEntry, to, amount); err != nil {
		return err
	}
	return tx.Commit()
}

// column returns the numbers that a query selects.
func (s *service) column(ctx context.Context, priority int, query string, args ...any) ([]int64, error) {
	return blocking.Call(ctx, s.store, func(ctx context.Context) ([]int64, error) {
		rows, err := s.db.QueryContext(ctx, query, args...)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		numbers := []int64{}
		for rows.Next() {
			var n int64
			if err := rows.Scan(&n); err != nil {
				return nil, err
			}
			numbers = append(numbers, n)
		}
		return numbers, rows.Err()
	}, blocking.Priority(priority), blocking.Label("read"))
}

// The priorities of reads. Requests go before the report.
const (
	forRequest = 0
	forReport  = -1
)

type report struct {
	Accounts int   `json:"accounts"`
	Median   int64 `json:"median"` // of their balances; the upper one of two
}

func (s *service) makeReport(ctx context.Context) error {
	balances, err := s.column(ctx, forReport, `SELECT sum(amount) FROM entries GROUP BY account`)
	if err != nil || len(balances) == 0 {
		return err
	}
	median := forkjoin.Select(balances, len(balances)/2, forkjoin.On(s.runtime.Compute()))
	s.report.Store(&report{len(balances), median})
	return nil
}
