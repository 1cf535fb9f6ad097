define :loops_site do
  ruby_block params[:name] do
    block {}
  end
end
