apt_update('lists') { action :update }
package 'needrestart'
