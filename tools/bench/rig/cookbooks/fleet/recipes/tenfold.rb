results = Array.new(10) { search(:node, "*:*").map { |peer| [peer.name, peer["fleet"]["mark"]] } }
raise "the searches found different nodes" unless results.all? { |marks| marks == results.first }

template "#{node["roots"]}/#{node.name}/seen" do
  source "seen.erb"
  variables(marks: results.first)
end
