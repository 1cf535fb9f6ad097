property :base, String, required: true, desired_state: false
property :folder, String, default: lazy { "#{base}/#{name}" }, desired_state: false
