name 'tally'
