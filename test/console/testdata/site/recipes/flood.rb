# Prints 50 MB.
bash 'flood the log' do
  code <<-'SH'
    yes "$(printf '\033[33mwarning\033[0m: one of the 500,000 lines of a build that has far too much to say for itself')" | head -c 50000000
    printf '\nthe flood is over\n'
  SH
end
