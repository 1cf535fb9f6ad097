# A tiny web server for the page beside it. Usage: ruby server.rb start|stop|status
#
# It holds a lock on its pid file while it runs, so a stale file never names
# someone else's process.

require 'socket'
require 'timeout'

def answer(client)
  Timeout.timeout(10) { nil until client.gets("\n", 8192).to_s.strip.empty? }
  page = File.binread('index.html')
  client.write("HTTP/1.0 200 OK\r\nContent-Type: text/html\r\nContent-Length: #{page.bytesize}\r\n\r\n#{page}")
rescue SystemCallError, Timeout::Error
  nil # the client went away
ensure
  client.close
end

Dir.chdir(__dir__)
pid_file = File.open('server.pid', File::RDWR | File::CREAT, 0o644)
running = !pid_file.flock(File::LOCK_EX | File::LOCK_NB)

case ARGV.first
when 'status'
  exit running
when 'stop'
  exit unless running
  Timeout.timeout(10) do
    sleep 0.01 while File.zero?('server.pid')
    Process.kill('TERM', Integer(pid_file.read))
    pid_file.flock(File::LOCK_EX)
  end
when 'start'
  exit if running
  pid_file.truncate(0)
  # Listening comes before detaching, so that a taken port fails the recipe.
  listener = TCPServer.new(*File.read('listen').split)
  Process.daemon(true)
  pid_file.syswrite(Process.pid.to_s)
  loop { Thread.new(listener.accept) { |client| answer(client) } }
else
  abort 'usage: ruby server.rb start|stop|status'
end
