# Goes on for as long as HOST.hold exists, with its process's ID in HOST.pid.
Tally.count(node)

ruby_block 'hold' do
  block do
    ::File.write(Tally.path(node, 'pid'), Process.pid)
    sleep 0.05 while ::File.exist?(Tally.path(node, 'hold'))
    ::File.write(Tally.path(node, 'done'), 'done')
    puts 'the hold is over'
  end
end
