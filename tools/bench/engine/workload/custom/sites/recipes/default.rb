20.times do |i|
  site("d#{i}") { number i; base '/srv/out' }
end
