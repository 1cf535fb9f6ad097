package lifecycle

import "muster/shared/machine"

const stopProtected = "its machine has disable-api-stop; turn that off first"

func on(flag *bool) bool { return flag != nil && *flag }

// protection names a field that keeps a machine from being terminated, or returns "".
func protection(s machine.Spec) string {
	switch {
	case on(s.DisableAPITermination):
		return "disable-api-termination"
	case on(s.DisableAPIStop):
		return "disable-api-stop"
	}
	return ""
}

func protected(s machine.Spec) string {
	return "its machine is protected by " + protection(s) + "; turn that off first, or set force-destroy: true"
}
