// Package sim runs the real handlers and the agent's real command loop under seeded faults, on the
// simulated clock of testing/synctest, and has an oracle of its own judge them. See docs/simulation.md.
package sim
