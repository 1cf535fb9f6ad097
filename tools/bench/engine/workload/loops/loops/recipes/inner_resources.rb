loops_many 'all'
