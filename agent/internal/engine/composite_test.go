package engine

import "testing"

func TestAnAuditTellsNoiseFromDriftInTheResourcesOfChef18(t *testing.T) {
	f := newFixture(t, `chef_sleep '3600'; notify_group('always') { action :run }
		notify_group('told'); file('OUT/a') { notifies :run, 'notify_group[told]', :immediately }
		openssl_ec_private_key 'OUT/missing'; openssl_ec_private_key('OUT/forced') { force true }
		archive_file('fresh') { destination 'OUT/b' }; archive_file('again') { destination 'OUT'; overwrite true }`)
	f.Dialect, f.WhyRun = 18, true
	if got, want := verdicts(f.succeed()), "3600* always* a told missing forced* fresh again*"; got != want {
		t.Errorf("got %q, want %q\n%s", got, want, &f.log)
	}
}
