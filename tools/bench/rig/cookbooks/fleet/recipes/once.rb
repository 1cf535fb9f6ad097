marks = search(:node, "*:*").map { |peer| [peer.name, peer["fleet"]["mark"]] }

template "#{node["roots"]}/#{node.name}/seen" do
  source "seen.erb"
  variables(marks: marks)
end
