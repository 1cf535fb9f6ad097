file "#{node["roots"]}/#{node.name}/seen" do
  content "#{node.name} #{node["fleet"]["mark"]}\n"
end
