// Package faults kills, cuts off, starves and misleads the real programs. After each fault, every command
// must have run at most once, and the stack must converge.
//
// The scripts have the commands of package harness, and these:
//
//	once HOST...          no command ran twice on these hosts, and each Setup and Configure that succeeded ran
//	tear FILE PERCENT     cut a file short
//	fill DIR              use up the disk, with the file DIR/ballast
//	far LINE              run a line of shell on the machine across the wire
//	wire cut|heal         drop every packet between the two machines, or stop that
//
// A host's clock is off by the duration in HOST/clock, and that of the server and the CLI by the one in clock.
package faults
