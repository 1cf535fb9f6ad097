data_bag('users').each { |id| raise unless data_bag_item('users', id)['id'] == id }
