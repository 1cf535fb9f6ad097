package operator

import "encoding/json"

// DailyAutoScalingSchedule maps hours in UTC, "0" to "23", to "on" or "off".
type DailyAutoScalingSchedule map[string]string

// WeeklyAutoScalingSchedule says when a time-based instance runs.
type WeeklyAutoScalingSchedule struct {
	Monday    DailyAutoScalingSchedule `json:",omitzero"`
	Tuesday   DailyAutoScalingSchedule `json:",omitzero"`
	Wednesday DailyAutoScalingSchedule `json:",omitzero"`
	Thursday  DailyAutoScalingSchedule `json:",omitzero"`
	Friday    DailyAutoScalingSchedule `json:",omitzero"`
	Saturday  DailyAutoScalingSchedule `json:",omitzero"`
	Sunday    DailyAutoScalingSchedule `json:",omitzero"`
}

// Days is indexed by time.Weekday.
func (w *WeeklyAutoScalingSchedule) Days() [7]*DailyAutoScalingSchedule {
	return [7]*DailyAutoScalingSchedule{&w.Sunday, &w.Monday, &w.Tuesday, &w.Wednesday, &w.Thursday, &w.Friday, &w.Saturday}
}

// TimeBasedAutoScalingConfiguration is an instance's schedule. As the request of
// SetTimeBasedAutoScaling, it changes only the hours that it names, and clears a day that is empty but not nil.
type TimeBasedAutoScalingConfiguration struct {
	InstanceId          string
	AutoScalingSchedule WeeklyAutoScalingSchedule
}

// DescribeTimeBasedAutoScalingRequest names instances.
type DescribeTimeBasedAutoScalingRequest struct{ InstanceIds []string }

// DescribeTimeBasedAutoScalingResult lists the hours that are on.
type DescribeTimeBasedAutoScalingResult struct {
	TimeBasedAutoScalingConfigurations []TimeBasedAutoScalingConfiguration
}

// AutoScalingThresholds say when to scale in one direction. A threshold of -1 is off, and times are in minutes.
type AutoScalingThresholds struct {
	InstanceCount      *int     `json:",omitempty"`
	ThresholdsWaitTime *int     `json:",omitempty"`
	IgnoreMetricsTime  *int     `json:",omitempty"`
	CpuThreshold       *float64 `json:",omitempty"`
	MemoryThreshold    *float64 `json:",omitempty"`
	LoadThreshold      *float64 `json:",omitempty"`
	// Alarms must be empty: Muster does not read CloudWatch's.
	Alarms NoAlarms `json:",omitempty"`
}

// NoAlarms is a list that refuses to be decoded unless it is empty.
type NoAlarms []string

// UnmarshalJSON implements json.Unmarshaler.
func (*NoAlarms) UnmarshalJSON(data []byte) error {
	var names []string
	if json.Unmarshal(data, &names) != nil || len(names) > 0 {
		return &Error{Type: ValidationException, Message: "Muster does not support Alarms in scaling; use CpuThreshold, MemoryThreshold or LoadThreshold"}
	}
	return nil
}

// LoadScaling is a layer's rules. In a request, it changes only the fields that it gives.
type LoadScaling struct {
	Enable      *bool                 `json:",omitempty"`
	UpScaling   AutoScalingThresholds `json:",omitzero"`
	DownScaling AutoScalingThresholds `json:",omitzero"`
}

// LoadBasedAutoScalingConfiguration is also the request of SetLoadBasedAutoScaling.
type LoadBasedAutoScalingConfiguration struct {
	LayerId string
	LoadScaling
}

// DescribeLoadBasedAutoScalingRequest names layers.
type DescribeLoadBasedAutoScalingRequest struct{ LayerIds []string }

// DescribeLoadBasedAutoScalingResult has every value filled in, but for a memory or load threshold that was never set.
type DescribeLoadBasedAutoScalingResult struct {
	LoadBasedAutoScalingConfigurations []LoadBasedAutoScalingConfiguration
}
