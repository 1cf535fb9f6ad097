provides :site, os: 'linux'
unified_mode true
use 'partial/place'

property :number, Integer, required: [:create], coerce: proc { |value| Integer(value) }

load_current_value do
  current_value_does_not_exist! unless ::File.exist?("#{folder}/f.txt")
  number ::File.read("#{folder}/f.txt").split.last
end

action :create do
  d = new_resource.folder
  i = new_resource.number
  directory(d) { mode '0755'; recursive true }
  file("#{d}/f.txt") { content "file #{i}\n"; mode '0644' }
  template("#{d}/t.conf") { cookbook 'bench'; source 't.erb'; variables(i: i); mode '0644' }
  link("#{d}/l") { to "#{d}/f.txt" }
  execute "touch #{d}/done" do
    if i.even? then not_if "test -f #{d}/done" else not_if { ::File.exist?("#{d}/done") } end
  end
  converge_if_changed { Chef::Log.info("#{d} is new") }
end
