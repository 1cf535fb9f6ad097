node['turns'].times do |i|
  include_recipe "parts::p#{i}"
  raise unless node.recipe?("parts::p#{i}")
end
