// Package cli assembles the magpie command, catches its signals and chooses its exit status.
//
// Each subcommand is a package below it: sortcmd, sizecmd, benchcmd and democmd. Package cmdkit has the flags
// and the progress bar that they share, and outfile replaces a file safely. The rest serve magpie sort:
// linesort reads and writes lines, sortkey finds their keys, and decimal reads numbers.
//
// They may import the public packages, internal/bench and other modules. Only cmd/magpie imports them.
package cli
