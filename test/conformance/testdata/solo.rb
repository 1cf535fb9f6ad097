cookbook_path ['/srv/case/cookbooks']
data_bag_path '/srv/case/data_bags'
role_path '/srv/case/roles'
file_cache_path '/srv/case/cache'
file_backup_path '/srv/case/backup'
require 'chef/handler'
class ::ListUpdated < Chef::Handler
  def report
    File.write('/srv/case/updated', (run_status.updated_resources || []).map { |r| "#{r}\n" }.join)
  end
end
report_handlers << ::ListUpdated.new
exception_handlers << ::ListUpdated.new
module ::Kernel
  def note(label, *values)
    show = lambda do |v|
      next '{' + v.map { |k, x| "#{show[k]}: #{show[x]}" }.join(', ') + '}' if v.is_a?(Hash)
      v.is_a?(Array) ? '[' + v.map { |x| show[x] }.join(', ') + ']' : v.inspect
    end
    File.open('/srv/out/notes', 'a') { |f| f.puts [label, *values.map(&show)].join(' ') }
    true
  end

  def attempt(label)
    note label, yield
  rescue StandardError => e
    note "#{label} raised #{e.class}"
  end
end
