node[:deploy].each_key do |name|
  default[:deploy][name][:purge_before_symlink] = ['public/system']
  default[:deploy][name][:symlinks] = { 'system' => 'public/system' }
end
