# Adds a line to HOST/ran.
execute 'echo shutdown >> ran' do
  cwd Probe.path(node, '.')
end
